/**
 * Keeps the page within what the on-screen keyboard leaves. Safari does not shrink the layout for
 * it, and slides the page up instead.
 */
export function avoidKeyboard() {
  const { visualViewport: seen } = window;
  if (!seen) return;
  const follow = () => {
    // A page that the person has magnified is left to the browser.
    if (seen.scale > 1.01) return;
    const { style } = document.documentElement;
    style.setProperty("--seen-height", `${seen.height}px`);
    style.setProperty("--seen-top", `${seen.offsetTop}px`);
  };
  seen.addEventListener("resize", follow);
  seen.addEventListener("scroll", follow);
}
