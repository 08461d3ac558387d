// Replaces one picture with the next, and marks the difference. An element takes part by having a
// data-id. It has changed if its data-state has, or else its text.

function survey(stage) {
  const found = new Map();
  for (const element of stage.querySelectorAll("[data-id]")) {
    let id = element.dataset.id;
    while (found.has(id)) id += "'";
    found.set(id, { element, state: element.dataset.state ?? element.textContent, box: element.getBoundingClientRect() });
  }
  return found;
}

// redraw returns how many elements are new, changed and gone. Unless it compares, none are. If it
// keeps, and finds no difference, the old marks stay and it returns nothing.
export function redraw(stage, picture, { compares, keeps }) {
  const before = survey(stage);
  const focused = [...before].find(([, { element }]) => element === document.activeElement)?.[0];
  const panes = [...stage.querySelectorAll(".wide")].map((pane) => ({ left: pane.scrollLeft, focused: pane === document.activeElement }));
  stage.replaceChildren(...[picture].flat(Infinity).filter(Boolean));
  stage.querySelectorAll(".wide").forEach((pane, i) => {
    if (compares) pane.scrollLeft = panes[i]?.left ?? 0;
    if (panes[i]?.focused) pane.focus({ preventScroll: true });
  });

  const after = survey(stage);
  after.get(focused)?.element.focus({ preventScroll: true });
  const counts = { new: 0, changed: 0, gone: 0 };
  if (!compares) return counts;
  counts.gone = [...before.keys()].filter((id) => !after.has(id)).length;
  const kept = keeps && counts.gone === 0 && [...after].every(([id, now]) => before.get(id)?.state === now.state);
  for (const [id, now] of after) {
    const then = before.get(id);
    const mark = kept ? ["new", "changed"].find((old) => then.element.classList.contains(old)) : !then ? "new" : then.state !== now.state && "changed";
    if (mark) {
      now.element.classList.add(mark);
      counts[mark]++;
    }
    if (then && !kept && now.element.classList.contains("moves")) glide(now.element, then.box, now.box);
  }
  return kept ? undefined : counts;
}

function glide(element, from, to) {
  if (matchMedia("(prefers-reduced-motion)").matches || (from.x === to.x && from.y === to.y)) return;
  element.animate({ translate: [`${from.x - to.x}px ${from.y - to.y}px`, "0 0"] }, { duration: 600, easing: "ease-in-out" });
}
