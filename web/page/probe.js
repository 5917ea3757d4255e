// Canopy's eyes and hands in a frame. It runs in an isolated world, so the page can neither see
// it nor change the built-ins that it uses.
(() => {
  if ("canopyProbe" in globalThis) return;

  /** @typedef {{x: number, y: number}} Point */
  /** @typedef {{lines: string[], controls: number, fields: string}} Look */

  const CONTROLS = "a[href],button,input,select,textarea,summary,[role=button],[contenteditable]";
  const SET_DIRECTLY = ["date", "time", "datetime-local", "month", "week", "color", "range"];
  const NOT_TEXT = ["checkbox", "radio", "button", "submit", "reset", "image", "file"];
  const WATCHED = { subtree: true, childList: true, attributes: true, characterData: true };

  /** The closed shadow roots that a ref has led into. @type {WeakMap<Element, ShadowRoot>} */
  const closedRoots = new WeakMap();
  /** A page may show a password by making its field plain text. @type {Set<HTMLInputElement>} */
  const passwordFields = new Set();
  /** @type {{look: Look, focus: Element | null, scroll: number, title: string} | undefined} */
  let marked;
  /** Where the mouse has moved to since the mark. @type {Point | undefined} */
  let mouse;
  addEventListener("mousemove", (move) => (mouse = { x: move.clientX, y: move.clientY }), true);
  let hasMutated = false;
  const observer = new MutationObserver((records) => {
    hasMutated ||= records.some((record) => !isOurs(record.target));
    if (hasMutated) observer.disconnect();
  });

  /** @param {Node} node */
  const isOurs = (node) => node === Reflect.get(globalThis, "canopyPresence")?.host;
  /** @param {Element} element */
  const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element);
  /** @param {string} refusal */
  const refuse = (refusal) => ({ refusal });
  /** @param {string} text @param {number} most */
  function quoted(text, most = 80) {
    const line = text.replace(/\s+/g, " ").trim();
    return JSON.stringify(line.length > most ? `${line.slice(0, most).toWellFormed()}…` : line);
  }

  /** The element and those that it is drawn in. @param {Element} element */
  function* ancestry(element) {
    /** @type {Node | null} */
    let node = element;
    while (node) {
      if (node instanceof Element) yield node;
      node = node instanceof ShadowRoot ? node.host : /** @type {Element} */ (node).assignedSlot ?? node.parentNode;
    }
  }

  /** A ref may be to a text, or in a closed shadow root. @param {Node} node */
  function elementOf(node) {
    for (let root = node.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode()) {
      closedRoots.set(root.host, root);
    }
    const parent = node.parentNode instanceof ShadowRoot ? node.parentNode.host : node.parentNode;
    return /** @type {HTMLElement} */ (node instanceof Element ? node : parent);
  }

  /** @param {Element} element */
  function describe(element) {
    const id = element.id ? `#${element.id}` : element.classList[0] ? `.${element.classList[0]}` : "";
    const text = element.ariaLabel ?? /** @type {HTMLElement} */ (element).innerText ?? "";
    const hasText = text.trim() && element !== document.body && element !== document.documentElement;
    return `<${element.localName}${id.slice(0, 60)}>${hasText ? ` ${quoted(text, 60)}` : ""}`;
  }

  /** Reads what is drawn under `root`, through shadow roots. @param {Element | null} root */
  function look(root) {
    const seen = { text: "", controls: 0, fields: "" };
    /** @type {(Node | string)[]} */
    const waiting = root ? [root] : [];
    for (let node = waiting.pop(); node !== undefined; node = waiting.pop()) {
      if (typeof node === "string") seen.text += node;
      if (!(node instanceof Element) || isOurs(node)) continue;
      const style = getComputedStyle(node);
      const display = style.display;
      const isField = node.matches("input,select,textarea");
      if (display === "none" || (style.opacity === "0" && !isField)) continue;
      const isShown = style.visibility === "visible";
      if (isShown && node.matches(CONTROLS)) seen.controls += 1;
      if (isField) {
        const field = /** @type {HTMLInputElement} */ (node);
        seen.fields += `${field.value}\0${field.checked}\0`;
        continue;
      }
      const isInline = display.startsWith("inline") || display === "contents";
      const edge = node.localName === "br" ? "\n" : display === "table-cell" ? "\t" : isInline ? "" : "\n";
      seen.text += edge || (display === "inline" ? "" : " ");
      waiting.push(edge === "\t" ? "" : edge || (display === "inline" ? "" : " "));
      const children = childrenOf(node);
      for (let index = children.length - 1; index >= 0; index -= 1) {
        const child = /** @type {Node} */ (children[index]);
        if (!(child instanceof Text)) waiting.push(child);
        else if (isShown) waiting.push(spaced(child.data, style));
      }
    }
    const lines = seen.text.split("\n").map((line) => line.replace(/ +/g, " ").trim().replaceAll("\0", " "));
    return { ...seen, lines: lines.filter(Boolean) };
  }

  /** @param {string} text @param {CSSStyleDeclaration} style */
  function spaced(text, style) {
    if (!/\s\s|[\n\t]/.test(text)) return text;
    return style.whiteSpace.startsWith("pre") ? text.replaceAll(" ", "\0") : text.replace(/\s+/g, " ");
  }

  /** @param {Element} element @returns {ArrayLike<Node>} */
  function childrenOf(element) {
    if (element instanceof HTMLSlotElement) {
      const assigned = element.assignedNodes();
      if (assigned.length) return assigned;
    }
    if (element instanceof HTMLDetailsElement && !element.open) {
      return element.querySelectorAll(":scope > summary");
    }
    return element.matches("iframe,noscript,video,audio,canvas") ? [] : (shadowOf(element) ?? element).childNodes;
  }

  /** The document and its shadow roots. */
  function roots() {
    /** @type {(Document | ShadowRoot)[]} */
    const found = [document];
    for (const root of found) {
      for (const element of root.querySelectorAll("*")) {
        const shadow = shadowOf(element);
        if (shadow) found.push(shadow);
      }
    }
    return found;
  }

  /** @param {string} selector */
  function visibleMatches(selector) {
    const matches = roots().flatMap((root) => [...root.querySelectorAll(selector)]);
    return matches.filter((it) => it.checkVisibility({ opacityProperty: true, visibilityProperty: true }));
  }

  /** @template T @param {string | null} selector @param {(found: Element[]) => T} use */
  function withMatches(selector, use) {
    if (selector === null) return use([document.body ?? document.documentElement]);
    try {
      document.querySelector(selector);
    } catch {
      return refuse(`${quoted(selector)} is no CSS selector`);
    }
    return use(visibleMatches(selector));
  }

  /** @param {Point} point */
  function elementAt({ x, y }) {
    /** @param {Document | ShadowRoot} root */
    const top = (root) => root.elementsFromPoint(x, y).find((element) => !isOurs(element));
    let found = top(document);
    for (;;) {
      const shadow = found && shadowOf(found);
      const inner = shadow && top(shadow);
      if (!inner || inner.getRootNode() !== shadow) return found;
      found = inner;
    }
  }

  function focused() {
    let found = document.activeElement;
    while (found && shadowOf(found)?.activeElement) found = shadowOf(found)?.activeElement ?? null;
    return found;
  }

  /** @param {Element} element */
  function facts(element) {
    if (element instanceof HTMLInputElement && element.type === "password") passwordFields.add(element);
    return {
      name: describe(element),
      isConnected: element.isConnected,
      isPassword: passwordFields.has(/** @type {HTMLInputElement} */ (element)),
      isFrame: element.matches("iframe,frame,object,embed"),
    };
  }

  /** @param {Element} element */
  function whyHidden(element) {
    for (const around of ancestry(element)) {
      const { display, opacity } = getComputedStyle(around);
      const isStyledField = around === element && element.matches("input,select");
      const why =
        (display === "none" && "display: none") ||
        (opacity === "0" && !isStyledField && "opacity: 0") ||
        (around.hasAttribute("inert") && "inert") ||
        (around.ariaHidden === "true" && "aria-hidden");
      if (why) return `is hidden by ${why} on ${around === element ? "itself" : describe(around)}`;
    }
    return element.checkVisibility({ visibilityProperty: true }) ? undefined : "is hidden";
  }

  /** Points to try, of the parts of it that are in the viewport. @param {Element} element */
  function pointsOn(element) {
    return [...element.getClientRects()].slice(0, 4).flatMap((box) => {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
      const shares = width >= 1 && height >= 1 ? [0.5, 0.2, 0.8] : [];
      return shares.map((share) => ({ x: left + width * share, y: top + height * share }));
    });
  }

  /** A click on its label reaches it too. @param {Element} element */
  const facesOf = (element) => [element, ...(Reflect.get(element, "labels") ?? [])];

  /** @param {Element | undefined} hit @param {Element[]} faces */
  const isOn = (hit, faces) => !!hit && [...ancestry(hit)].some((around) => faces.includes(around));

  /** @param {Element | undefined} hit */
  function coveredBy(hit) {
    const modal = document.querySelector("dialog:modal");
    const cover = hit === document.documentElement && modal ? modal : hit;
    return cover ? `is covered by ${describe(cover)}` : "is outside the viewport, or has no size";
  }

  /** @param {Element} element */
  const isAnimated = (element) =>
    [...ancestry(element)].some((around) =>
      around.getAnimations().some((animation) => {
        const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
        const moves = /transform|translate|scale|top|left|right|bottom|height|width|margin/;
        const ends = effect?.getComputedTiming().endTime !== Infinity;
        const properties = Object.keys(effect?.getKeyframes()[0] ?? {}).join();
        return animation.playState === "running" && ends && moves.test(properties);
      }),
    );

  /** @param {Element} element @param {string[]} names */
  function raise(element, ...names) {
    for (const name of names) element.dispatchEvent(new Event(name, { bubbles: true, composed: true }));
  }

  /** The lines of `these` that `those` lack, in words. @param {string[]} these @param {string[]} those */
  function lacking(these, those) {
    const counts = new Map();
    for (const line of those) counts.set(line, (counts.get(line) ?? 0) + 1);
    const extra = these.filter((line) => counts.set(line, (counts.get(line) ?? 0) - 1).get(line) < 0);
    const more = extra.length > 4 ? ` and ${extra.length - 4} more lines` : "";
    return extra.slice(0, 4).map((line) => quoted(line, 120)).join(", ") + more;
  }

  /** @param {Element} start @param {number | null} dx @param {number | null} dy */
  function scroll(start, dx, dy) {
    for (const box of [...ancestry(start), document.scrollingElement]) {
      const isPage = box === document.scrollingElement;
      if (!box || !(isPage || /auto|scroll/.test(getComputedStyle(box).overflow))) continue;
      const [left, top] = [box.scrollLeft, box.scrollTop];
      const down = dy ?? (dx === null ? box.clientHeight * 0.8 : 0);
      box.scrollBy({ left: dx ?? 0, top: down, behavior: "instant" });
      if (box.scrollLeft === left && box.scrollTop === top) continue;
      if (marked) marked.scroll = scrollY;
      const [at, most] = dx
        ? [box.scrollLeft, box.scrollWidth - box.clientWidth]
        : [box.scrollTop, box.scrollHeight - box.clientHeight];
      return `${isPage ? "the page" : describe(box)} is scrolled to ${Math.round(at)} of ${most}`;
    }
    return null;
  }

  const probe = {
    stock() {
      for (const root of roots()) root.querySelectorAll("input[type=password i]").forEach(facts);
      const passwords = [...passwordFields].map((field) => field.value.slice(0, 1000)).slice(-50);
      return { passwords, title: self === top ? document.title.slice(0, 300) : null };
    },

    view: () => ({
      x: scrollX,
      y: scrollY,
      width: innerWidth,
      height: innerHeight,
      pageHeight: Math.max(document.documentElement.scrollHeight, innerHeight),
      density: devicePixelRatio,
      zoom: visualViewport?.scale ?? 1,
    }),

    /** @param {string | null} selector */
    read: (selector) =>
      withMatches(selector, (found) =>
        found.length && innerWidth ? found.flatMap((element) => look(element).lines).join("\n") : null,
      ),

    /** @param {string | null} selector @param {string | null} text */
    has: (selector, text) =>
      withMatches(selector, (found) => {
        const plain = (/** @type {string} */ words) => words.replace(/\s+/g, " ").trim();
        return found.some((it) => text === null || plain(look(it).lines.join(" ")).includes(plain(text)));
      }),

    /** Notes how things stand, for `changes`. */
    mark() {
      marked = { look: look(document.body), focus: focused(), scroll: scrollY, title: document.title };
      [hasMutated, mouse] = [false, undefined];
      observer.disconnect();
      for (const root of [document.body ?? document, ...roots().slice(1)]) observer.observe(root, WATCHED);
      observer.observe(document.documentElement, { attributes: true });
      return probe.stock();
    },

    changes() {
      const [before, now] = [marked?.look ?? look(null), look(document.body)];
      const [added, removed] = [lacking(now.lines, before.lines), lacking(before.lines, now.lines)];
      const isReordered = !added && !removed && now.lines.join("\n") !== before.lines.join("\n");
      const focus = focused();
      const told = [
        added && `new text: ${added}`,
        removed && `text gone: ${removed}`,
        isReordered && "the text is in a new order",
        now.controls !== before.controls && `interactive elements ${before.controls} -> ${now.controls}`,
        now.controls === before.controls && now.fields !== before.fields && "a field's value changed",
        marked && marked.scroll !== scrollY && `the page scrolled to ${Math.round(scrollY)}`,
        marked && marked.title !== document.title && "the title changed",
      ].filter(Boolean);
      if (!told.length && hasMutated) told.push("the markup changed, but no text did");
      // A button takes the focus when it is clicked, whether or not that does anything.
      const isField = focus?.matches("textarea,select,[contenteditable],input:not([type=button],[type=submit])");
      if (!told.length && marked && focus && focus !== marked.focus && (isField || !focus.matches(":hover,iframe,body"))) {
        told.push(`the focus is on ${describe(focus)}`);
      }
      return told.map((change) => (self === top ? change : `in a frame, ${change}`));
    },

    /** @param {Node} node */
    facts: (node) => (node.isConnected ? facts(elementOf(node)) : {}),

    /** @param {Point | "middle" | "focus"} place */
    factsAt(place) {
      if (place === "focus") return facts(focused() ?? document.documentElement);
      const point = place === "middle" ? { x: innerWidth / 2, y: innerHeight / 2 } : place;
      const element = elementAt(point);
      if (element) return { ...facts(element), point, ...(place === "middle" && { name: "the page" }) };
      return refuse(`${point.x},${point.y} is outside the viewport of ${innerWidth}x${innerHeight}`);
    },

    /** Where a click would reach it, or what is in the way. @param {Node} node @param {boolean} needsEnabled */
    sight(node, needsEnabled) {
      if (!node.isConnected) return { obstacle: "has left the page" };
      const element = elementOf(node);
      const isDisabled = needsEnabled && element.matches(":disabled,[aria-disabled=true]");
      const obstacle = whyHidden(element) ?? (isDisabled ? "is disabled" : undefined);
      if (obstacle) return { obstacle };
      const faces = facesOf(element);
      const free = () => faces.flatMap(pointsOn).find((point) => isOn(elementAt(point), faces));
      let point = free();
      const isMoving = !point || isAnimated(element);
      if (!point) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      point ??= free();
      const [middle] = pointsOn(element);
      return point ? { point, isMoving } : { obstacle: coveredBy(middle && elementAt(middle)) };
    },

    /** The same for a point inside a frame. @param {HTMLElement} frame @param {Point} inside */
    sightThrough(frame, inside) {
      const obstacle = whyHidden(elementOf(frame));
      if (obstacle) return { obstacle };
      const style = getComputedStyle(frame);
      const place = () => {
        const box = frame.getBoundingClientRect();
        const scale = box.width / frame.offsetWidth || 1;
        return {
          x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + inside.x) * scale,
          y: box.top + (frame.clientTop + parseFloat(style.paddingTop) + inside.y) * scale,
        };
      };
      const isMoving = elementAt(place()) !== frame;
      if (isMoving) frame.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      if (elementAt(place()) !== frame) scrollBy({ top: place().y - innerHeight / 2, behavior: "instant" });
      const hit = elementAt(place());
      return hit === frame ? { point: place(), isMoving } : { obstacle: coveredBy(hit) };
    },

    /** @param {Node} node */
    hasMouse: (node) => isOn(mouse && elementAt(mouse), facesOf(elementOf(node))),

    /** @param {Node} node */
    focus(node) {
      const element = elementOf(node);
      element.focus({ preventScroll: true });
      return isOn(focused() ?? undefined, [element]) || refuse(`${describe(element)} does not take the focus`);
    },

    /** Gives `typed` if the text is now to be typed. @param {Node} node @param {string} text */
    beginFill(node, text) {
      const element = elementOf(node);
      if (element instanceof HTMLSelectElement) {
        const options = [...element.options].filter((option) => !option.disabled);
        const wanted = text.trim().toLowerCase();
        const option =
          options.find((it) => it.label === text || it.value === text) ??
          options.find((it) => it.label.trim().toLowerCase() === wanted);
        const known = options.slice(0, 40).map((it) => quoted(it.label, 40)).join(", ");
        if (!option) return refuse(`there is no option ${quoted(text)}; there are ${known}`);
        element.selectedIndex = option.index;
        return raise(element, "input", "change");
      }
      const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
      if (isField ? NOT_TEXT.includes(element.type) : !element.isContentEditable) {
        return refuse(`${describe(element)} takes no text; use ${probe.takesFiles(node) ? "upload" : "click"}`);
      }
      if (isField && element.readOnly) return refuse(`${describe(element)} is read-only`);
      if (isField && SET_DIRECTLY.includes(element.type)) {
        const was = element.value;
        element.value = text;
        if (element.value || !text) return raise(element, "input", "change");
        element.value = was;
        return refuse(`${quoted(text)} is no ${element.type}; write it as in 2026-01-31 or 13:45`);
      }
      const focusing = probe.focus(element);
      if (focusing !== true) return focusing;
      if (isField) element.select();
      else getSelection()?.selectAllChildren(element);
      return "typed";
    },

    /** @param {Node} node @param {string} text */
    endFill(node, text) {
      const field = /** @type {HTMLInputElement} */ (elementOf(node));
      if (marked) marked.look.fields = look(document.body).fields;
      if (marked) marked.focus = focused();
      if (field instanceof HTMLSelectElement) return `${quoted(field.selectedOptions[0]?.label ?? "")} is chosen`;
      const value = field.value ?? field.innerText;
      if (value.trim() === text.trim().replaceAll("\r\n", "\n")) return "the field holds the text";
      return `the field holds ${passwordFields.has(field) ? "another value" : quoted(value, 200)}, NOT the text`;
    },

    /** @param {Node} node @param {number | null} dx @param {number | null} dy */
    scroll: (node, dx, dy) => scroll(elementOf(node), dx, dy),

    /** @param {Point} point @param {number | null} dx @param {number | null} dy */
    scrollAt: (point, dx, dy) => scroll(elementAt(point) ?? document.documentElement, dx, dy),

    /** @param {Node} node */
    takesFiles: (node) => node instanceof HTMLInputElement && node.type === "file",

    /** @param {HTMLInputElement} input @param {{name: string, mime: string, base64: string}[]} files */
    giveFiles(input, files) {
      if (files.length > 1 && !input.multiple) return refuse("that input takes one file");
      const transfer = new DataTransfer();
      for (const { name, mime, base64 } of files) {
        const binary = atob(base64);
        const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
        transfer.items.add(new File([bytes], name, { type: mime }));
      }
      input.files = transfer.files;
      raise(input, "input", "change");
      return `the input has ${files.map((file) => quoted(file.name)).join(", ")}`;
    },
  };
  Object.assign(globalThis, { canopyProbe: probe });
})();
