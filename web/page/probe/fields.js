// Filling fields, and giving inputs their files.

/** The types whose value is set and not typed, each with an example. */
const SET_DIRECTLY = new Map([
  ["date", "2026-01-31"],
  ["time", "13:45"],
  ["datetime-local", "2026-01-31T13:45"],
  ["month", "2026-01"],
  ["week", "2026-W05"],
  ["color", "#ff8800"],
  ["range", "50"],
]);
const NOT_TEXT = ["checkbox", "radio", "button", "submit", "reset", "image", "file"];

/** @param {Element} element @param {string[]} names */
function raise(element, ...names) {
  for (const name of names)
    element.dispatchEvent(new Event(name, { bubbles: true, composed: true }));
}

/** @param {Node} node */
function giveFocus(node) {
  const element = elementOf(node);
  element.focus({ preventScroll: true });
  return (
    isOn(focused() ?? undefined, [element]) ||
    refuse(`${describe(element)} does not take the focus`)
  );
}

/** Gives `typed` if the text is now to be typed. @param {Node} node @param {string} text */
function beginFill(node, text) {
  const element = elementOf(node);
  if (element instanceof HTMLSelectElement) {
    const options = [...element.options].filter((option) => !option.disabled);
    const wanted = text.trim().toLowerCase();
    const option =
      options.find((it) => it.label === text || it.value === text) ??
      options.find((it) => it.label.trim().toLowerCase() === wanted);
    const known = options
      .slice(0, 40)
      .map((it) => quoted(it.label, 40))
      .join(", ");
    if (!option) return refuse(`there is no option ${quoted(text)}; there are ${known}`);
    element.selectedIndex = option.index;
    return raise(element, "input", "change");
  }
  const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  if (isField ? NOT_TEXT.includes(element.type) : !element.isContentEditable) {
    return refuse(
      `${describe(element)} takes no text; use ${takesFiles(node) ? "upload" : "click"}`,
    );
  }
  if (isField && element.readOnly) return refuse(`${describe(element)} is read-only`);
  if (isField && SET_DIRECTLY.has(element.type)) {
    const was = element.value;
    element.value = text;
    if (element.value || !text) return raise(element, "input", "change");
    element.value = was;
    return refuse(
      `${quoted(text)} is no ${element.type}; write it as in ${SET_DIRECTLY.get(element.type)}`,
    );
  }
  const focusing = giveFocus(element);
  if (focusing !== true) return focusing;
  if (isField) element.select();
  else getSelection()?.selectAllChildren(element);
  return "typed";
}

/** @param {Node} node @param {string} text */
function endFill(node, text) {
  const field = /** @type {HTMLInputElement} */ (elementOf(node));
  marked?.look.fields.delete(field);
  if (marked) marked.focus = focused();
  if (field instanceof HTMLSelectElement)
    return `${quoted(field.selectedOptions[0]?.label ?? "")} is chosen`;
  const value = field.value ?? field.innerText;
  if (value.trim() === text.trim().replaceAll("\r\n", "\n")) return "the field holds the text";
  return `the field holds ${passwordFields.has(field) ? "another value" : quoted(value, 200)}, NOT the text`;
}

/** @param {Node} node */
const takesFiles = (node) => node instanceof HTMLInputElement && node.type === "file";

/** @param {HTMLInputElement} input @param {{name: string, mime: string, base64: string}[]} files */
function giveFiles(input, files) {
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
}
