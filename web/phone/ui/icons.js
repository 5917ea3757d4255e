const PATHS = {
  inbox: "M3 13h5l2 3h4l2-3h5M3 13l3-8h12l3 8v6H3z",
  sessions: "M3 5h18v14H3zM7 10l3 2.5L7 15m6 0h4",
  graphs: "M3 4h7v6H3zM14 14h7v6h-7zM10 7h7.5v7M6.5 10v7H14",
  shelf: "M3 4h18v5H3zM5 9v11h14V9m-9 4h4",
  host: "M3 4h18v12H3zM8 20h8m-4-4v4",
  back: "M15 5l-7 7 7 7",
  forward: "M9 5l7 7-7 7",
  up: "M12 19V5m-6 6 6-6 6 6",
  down: "M12 5v14m-6-6 6 6 6-6",
  left: "M19 12H5m6-6-6 6 6 6",
  right: "M5 12h14m-6-6 6 6-6 6",
  enter: "M19 6v8H5m5-5-5 5 5 5",
  add: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6 6 18",
  more: "M5 11.5v1m7-1v1m7-1v1",
  folder: "M3 5h6l2 3h10v11H3z",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  image: "M3 4h18v16H3zM3 17l6-6 5 5 3-3 4 4M16 8.5v.01",
  keyboard: "M2 6h20v12H2zM6 10h.01M10 10h.01M14 10h.01M18 10h.01M8 14h8",
  key: "M10 12a3.5 3.5 0 1 0 0 .01M10 12h11v4m-4-4v3",
  warning: "M12 4 2.5 20h19zM12 10v5m0 2.5v.01",
  unplugged: "M3 3l18 18M8 7H7a5 5 0 0 0 0 10h3m4-10h3a5 5 0 0 1 3.5 8.5M8 12h4",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  check: "M5 13l4.5 4.5L19 7",
};

/** @typedef {keyof typeof PATHS} IconName */

const SVG = "http://www.w3.org/2000/svg";

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", `icon ${name}-icon`);
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
