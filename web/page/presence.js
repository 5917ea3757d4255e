// What a person sees on a driven page, and the guard that keeps their input out of it.
// It runs in an isolated world of every frame, which the page's own script cannot reach.
(() => {
  /** @type {typeof globalThis & {canopyPresence?: object, canopyAsk?: (word: string) => void}} */
  const world = globalThis;
  if (world.canopyPresence) return;

  const MARK = "AI · ";
  const SPARK = "M12 1q1.6 9.4 11 11-9.4 1.6-11 11-1.6-9.4-11-11 9.4-1.6 11-11z";
  const ICON = `data:image/svg+xml,${encodeURIComponent(
    `<svg id="canopy-mark" xmlns="http://www.w3.org/2000/svg" viewBox="-3 -3 30 30"><rect x="-3" y="-3" width="30" height="30" rx="7" fill="#f5a524"/><path d="${SPARK}" fill="#241703"/></svg>`,
  )}`;
  /** A page that undoes each repair at once would otherwise hang. */
  const MAX_REPAIRS_A_SECOND = 50;
  const HINT_MS = 1500;
  const GUARDED = `pointerdown pointerup pointermove pointerover pointerout pointerenter pointerleave
    mousedown mouseup mousemove mouseover mouseout mouseenter mouseleave click auxclick dblclick
    contextmenu wheel touchstart touchmove touchend keydown keypress keyup beforeinput textInput
    paste cut dragstart dragenter dragover drop compositionstart compositionupdate compositionend
    pointercancel cancel`;
  // Important rules of a shadow tree outrank all of the page's.
  const STYLE = `
    :host { all: initial !important; display: contents !important }
    :host::before, :host::after { display: none !important }
    .layer { all: initial; position: fixed; inset: 0; overflow: hidden; pointer-events: none;
      direction: ltr; font: 500 13px/20px system-ui, sans-serif; color: #fbf6ee; user-select: none }
    .layer.hidden, .layer:not(.agent) :is(.veil, .cursor, .hint, .button) { display: none }
    .veil { position: absolute; inset: 0; background: #2b1a0010;
      box-shadow: inset 0 0 0 2px #f5a524, inset 0 0 18px 2px #f5a52499, inset 0 0 90px #ff7a3d42 }
    .pill, .hint { position: absolute; left: 50%; translate: -50%; box-sizing: border-box;
      max-width: calc(100% - 16px); white-space: nowrap; background: #1c1814f5;
      box-shadow: 0 0 0 1px #f5a52473, 0 8px 28px #0006 }
    .pill { bottom: 20px; display: flex; align-items: center; gap: 8px; padding: 6px 6px 6px 14px;
      border-radius: 22px }
    .agent:not(.open) .pill { pointer-events: auto }
    .layer:not(.agent) .pill { bottom: 10px; padding: 3px 12px; font-size: 12px; opacity: .92;
      box-shadow: 0 0 0 1px #fff3 }
    .spark { flex: none; width: 24px; height: 24px; margin: -5px; scale: .66; background: #f5a524;
      clip-path: path("${SPARK}") }
    .state, .label { overflow: hidden; text-overflow: ellipsis }
    .state { font-weight: 600 }
    .label { flex-shrink: 1000; max-width: 380px; color: #cbbfae; unicode-bidi: plaintext }
    .button { flex: none; padding: 5px 13px; border-radius: 16px; font-weight: 600; cursor: pointer }
    .take { margin-left: 6px; background: #f5a524; color: #241703 }
    .stop { background: #ffffff1a; color: #ffb4a8 }
    .button.under { filter: brightness(1.18) }
    .hint { bottom: 76px; padding: 6px 14px; border-radius: 9px; overflow: hidden;
      text-overflow: ellipsis; font: 600 14px/20px ui-monospace, monospace }
    .hint:empty { display: none }
    .cursor { position: absolute; translate: 50vw 40vh; transition: translate 0s ease-in-out;
      filter: drop-shadow(0 0 1px #241703) drop-shadow(0 2px 7px #f58a24b3) }
    .cursor::before { content: ""; position: absolute; width: 22px; height: 24px;
      background: linear-gradient(135deg, #ffc85c, #f5821f); clip-path: path("M0 0 20 10 11 13 6 22z") }
    .cursor::after { content: "AI"; position: absolute; left: 16px; top: 19px; padding: 0 6px;
      border-radius: 8px; background: #f5a524; color: #241703; font: 700 10px/16px system-ui }`;

  /** @param {string} name @param {Node} [parent] */
  function element(name, parent) {
    const made = document.createElementNS("http://www.w3.org/1999/xhtml", parent ? "span" : name);
    if (parent) parent.appendChild(made).className = name;
    return made;
  }

  const isTop = window === window.top;
  const host = element("div");
  const root = host.attachShadow({ mode: "closed" });
  const layer = element("layer", root);
  element("veil", layer);
  const hint = element("hint", layer);
  const pill = element("pill", layer);
  element("spark", pill);
  const state = element("state", pill);
  const label = element("label", pill);
  const buttons = {
    taken_over: element("button take", pill),
    stopped: element("button stop", pill),
  };
  const cursor = element("cursor", layer);
  buttons.taken_over.textContent = "Take over";
  buttons.stopped.textContent = "Stop";
  layer.popover = "manual";
  // A constructed sheet is not subject to the page's content security policy.
  const sheet = new CSSStyleSheet();
  if (isTop) sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];

  /** The daemon's word, or `released` when no daemon has the tab any more. */
  let control = "agent";
  let task = "";
  let isOpen = false;
  let hintTimer = 0;
  /** The button that a person's press began on, until that press is over. */
  let pressed = "";
  let isPointerDown = false;

  /** By coordinates, since a modal dialog leaves the pill inert. @param {MouseEvent} event */
  function buttonAt({ clientX: x, clientY: y }) {
    let found = "";
    for (const [word, button] of Object.entries(buttons)) {
      const box = button.getBoundingClientRect();
      const isUnder = x >= box.left && x < box.right && y >= box.top && y < box.bottom;
      if (button.classList.toggle("under", isUnder)) found = word;
    }
    return found;
  }

  /** @param {Event} event */
  function guard(event) {
    if (!event.isTrusted || isOpen) return;
    const { type } = event;
    if (type === "pointerdown") isPointerDown = control === "agent";
    if (type === "pointerup" || type === "pointercancel") setTimeout(() => (isPointerDown = false));
    // A press outside a dialog dismisses it even if the press is cancelled.
    if (type === "cancel" && !isPointerDown) return;
    const endsPress = pressed && ["mouseup", "touchend", "cancel", "click"].includes(type);
    if (["pointerdown", "keydown", "click"].includes(type)) pressed = "";
    if (control !== "agent" && !endsPress) return;
    // The browser makes such a click for a script's click on a label.
    if (type === "click" && /** @type {MouseEvent} */ (event).detail === 0) return;
    event.stopImmediatePropagation();
    if (!leavesPage(event)) event.preventDefault();
    if (type === "compositionstart") dropComposition();
    if (isTop && event instanceof PointerEvent) usePill(event);
  }

  /** The keys that go to the address bar or another tab. @param {Event} event */
  function leavesPage(event) {
    if (!(event instanceof KeyboardEvent)) return false;
    return (event.ctrlKey || event.metaKey) && /^[l\d]$/.test(event.key);
  }

  /** A composition cannot be cancelled, but it ends when its field loses the focus. */
  function dropComposition() {
    let field = document.activeElement;
    while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
    if (!(field instanceof HTMLElement)) return;
    field.blur();
    getSelection()?.removeAllRanges();
    setTimeout(() => field.focus({ preventScroll: true }));
  }

  /** @param {PointerEvent} event */
  function usePill(event) {
    const word = buttonAt(event);
    if (event.type === "pointerdown" && event.button === 0) pressed = word;
    if (event.type !== "pointerup" || !word || word !== pressed) return;
    // Not left to the daemon's answer: the page must come free even if the daemon is dead.
    set({ control: word });
    world.canopyAsk?.(word);
  }

  const ownTitle = element("title");
  const ownIcon = Object.assign(element("link"), { rel: "icon", href: ICON });
  /** @type {WeakMap<Element, string>} */
  const pageIcons = new WeakMap();

  /** @param {Element} own @param {boolean} isWanted */
  function keepInHead(own, isWanted) {
    if (!isWanted) own.remove();
    else if (!own.isConnected && document.readyState !== "loading") document.head?.append(own);
  }

  /** @param {boolean} isMarked */
  function markTitle(isMarked) {
    const plain = document.title.replaceAll(MARK, "").replace(/^AI ·$/, "");
    const hasTitle = [...document.querySelectorAll("head title")].some((it) => it !== ownTitle);
    keepInHead(ownTitle, !hasTitle && (isMarked || plain !== ""));
    const wanted = isMarked ? (MARK + plain).trim() : plain;
    if ((hasTitle || ownTitle.isConnected) && document.title !== wanted) document.title = wanted;
  }

  /** @param {boolean} isMarked */
  function markIcon(isMarked) {
    const links = [...document.querySelectorAll("link[rel~=icon i]")];
    for (const link of links) {
      const address = link.getAttribute("href") ?? "";
      if (isMarked && address !== ICON) {
        pageIcons.set(link, address);
        link.setAttribute("href", ICON);
      } else if (!isMarked && address === ICON && pageIcons.has(link)) {
        link.setAttribute("href", pageIcons.get(link) ?? "");
      }
    }
    // A page that finds this link may take it for its own, and then it stays.
    const isTaken = pageIcons.has(ownIcon);
    keepInHead(ownIcon, links.every((it) => it === ownIcon) && (isMarked || isTaken));
  }

  /** Whatever entered the top layer last is drawn over the rest. */
  function raise() {
    if (!host.isConnected) return;
    layer.togglePopover(false);
    layer.togglePopover(true);
  }

  function mount() {
    for (const name of host.getAttributeNames()) {
      if (name !== "aria-hidden") host.removeAttribute(name);
    }
    if (host.ariaHidden !== "true") host.ariaHidden = "true";
    if (control === "released") return host.remove();
    if (document.body && host.parentNode !== document.documentElement) {
      document.documentElement.append(host);
    }
    if (!layer.matches(":popover-open")) raise();
  }

  let repairs = { since: 0, count: 0 };
  const watcher = new MutationObserver(() => {
    const now = performance.now();
    if (now - repairs.since > 1000) repairs = { since: now, count: 0 };
    if (++repairs.count <= MAX_REPAIRS_A_SECOND) return repair();
    watcher.disconnect();
    setTimeout(repair, 1000);
  });

  /** Puts all in place, again: `document.open` drops even the listeners. */
  function repair() {
    watcher.disconnect();
    for (const type of GUARDED.split(/\s+/)) {
      addEventListener(type, guard, { capture: true, passive: false });
    }
    if (isTop) {
      for (const type of ["toggle", "focusin", "fullscreenchange"]) {
        addEventListener(type, raise, true);
      }
      document.addEventListener("readystatechange", repair);
      mount();
      markTitle(control === "agent");
      markIcon(control === "agent");
    }
    if (control === "released") return;
    watcher.observe(document, { childList: true });
    if (!isTop || !document.documentElement) return;
    watcher.observe(document.documentElement, { childList: true });
    watcher.observe(host, { attributes: true });
    const marks = { subtree: true, childList: true, characterData: true };
    if (document.head)
      watcher.observe(document.head, { ...marks, attributeFilter: ["href", "rel"] });
  }

  /** @param {{control?: string, label?: string, asking?: boolean}} news */
  function set(news) {
    control = news.control ?? control;
    task = news.label ?? task;
    const isDriven = layer.classList.toggle("agent", control === "agent");
    const yours = control === "stopped" ? "Agent stopped" : "You have this tab";
    const agents = news.asking ? "Agent asks in Canopy’s inbox" : "Agent in control";
    state.textContent = isDriven ? agents : yours;
    label.textContent = isDriven ? task : "Hand back in Canopy’s browser view or the cockpit";
    repair();
  }

  world.canopyPresence = {
    host,
    set,
    get control() {
      return control;
    },
    /** @param {boolean} open */
    admit(open) {
      isOpen = layer.classList.toggle("open", Boolean(open));
    },
    /** @param {number} x @param {number} y @param {number} ms */
    point(x, y, ms) {
      cursor.style.transitionDuration = `${ms}ms`;
      cursor.style.translate = `${x}px ${y}px`;
    },
    /** @param {string} text */
    hint(text) {
      hint.textContent = text;
      clearTimeout(hintTimer);
      hintTimer = setTimeout(() => hint.replaceChildren(), HINT_MS);
    },
    /** @param {boolean} hidden */
    hide(hidden) {
      layer.classList.toggle("hidden", Boolean(hidden));
    },
  };
  set({});
})();
