const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const steps = all("main > section");
const links = all("nav a");
const linked = "[data-values], [data-value], [data-element]";
const modeKey = `irscope-mode ${location.pathname}`;
let shown = -1;

function show() {
  const target = document.getElementById(location.hash.slice(1)) ?? all("[data-current]")[0];
  const place = Math.max(0, steps.findIndex((step) => step.contains(target)));
  // A graph's connectors link to nodes within the step.
  if (place === shown) return;
  shown = place;
  // A link to a step goes past the exercises before it.
  for (let step = steps[shown]; (step = askedBefore(step)); ) step.dataset.answered = "";
  steps.forEach((step, each) => {
    step.classList.toggle("shown", each === shown);
    links[each].ariaCurrent = each === shown ? "step" : null;
  });
  all("#previous")[0].ariaDisabled = shown === 0;
  showWayOn();
  reveal([links[shown]], links[shown].parentElement);
  aim();
}

const askedBefore = (step) => document.getElementById(step.dataset.after);
const isOpen = (step) => step.querySelector(".exercise") && !("answered" in step.dataset);
const isHidden = (step) => !!(step = askedBefore(step)) && (isOpen(step) || isHidden(step));

function showWayOn() {
  steps.forEach((step, each) => (links[each].hidden = isHidden(step)));
  all("nav p").forEach((heading) => (heading.hidden = heading.nextElementSibling.hidden));
  all("#next")[0].textContent = isOpen(steps[shown]) ? "answer" : "next →";
  all("#next")[0].ariaDisabled = shown === steps.length - 1 && !isOpen(steps[shown]);
}

function answer() {
  const details = steps[shown].querySelector(".answer");
  [details.open, steps[shown].dataset.answered] = [true, ""];
  details.scrollIntoView({ block: "nearest" });
  showWayOn();
}

// A cell's title names its element in every tensor. At other sizes that is not what was asked about.
const isAnswer = (each, { pickOp, pickElement }) =>
  pickOp ? each.dataset.op === pickOp : each.matches(".grids:first-of-type *") && each.querySelector("title").textContent.includes(pickElement);
const choices = ({ pickOp }) => (pickOp ? "[data-op]" : "[data-element]");

// A large file or tensor is cut down, and the answer may be in what is left out.
function preparePick(exercise) {
  const [step, asked] = [exercise.closest("section"), exercise.dataset];
  if (all(choices(asked), step).some((each) => isAnswer(each, asked))) return;
  exercise.querySelector("[role=status]").textContent = "It is too large to show whole. Work it out, then open the answer.";
}

function pick(target) {
  const exercise = steps[shown].querySelector("[data-pick-op], [data-pick-element]");
  const picked = exercise && target.closest(choices(exercise.dataset));
  if (!picked) return;
  const element = picked.dataset.element && picked.querySelector("title").textContent;
  const isRight = isAnswer(picked, exercise.dataset);
  const why = element && !picked.matches(".grids:first-of-type *") ? "Set the sizes back first." : "Not that one. Try another.";
  const status = exercise.querySelector("[role=status]");
  [status.textContent, status.className] = isRight ? ["✓ Right.", "proved"] : [why, "warning"];
  if (isRight) answer();
  // On a phone the question may have scrolled away from the line that was clicked.
  all("output", steps[shown]).forEach((output) => (output.value = `${status.textContent} ${element || ""}`));
}

// Scrolls the source and the picture to what the step is about.
function aim() {
  const step = steps[shown];
  const lines = [".source .focus", ".source :is(.added, .removed)"].flatMap((kind) => all(kind, step));
  reveal(lines.slice(0, 1), step.querySelector(".source"));
  const figure = step.querySelector("figure.shown");
  const subject = [".marked", ".g-selected", ".g-box-error", ".g-box-added"].find((kind) => figure?.querySelector(kind));
  if (subject) reveal(all(subject, figure), figure);
}

// Scrolls one pane to the first of some elements, unless one of them is already whole in it.
function reveal(elements, pane) {
  const boxes = elements.map((element) => element.getBoundingClientRect()).filter((box) => box.height);
  if (!boxes.length) return;
  const room = pane.getBoundingClientRect();
  const top = room.top + (pane.querySelector(".grids:not([hidden]) .sizes")?.offsetHeight ?? 0);
  const fitsDown = (box) => box.top >= top && box.bottom <= room.top + pane.clientHeight + 1;
  const fitsAcross = (box) => box.left >= room.left && box.right <= room.left + pane.clientWidth + 1;
  if (boxes.some((box) => fitsDown(box) && fitsAcross(box))) return;
  const [box] = boxes;
  if (!fitsDown(box)) pane.scrollTop += box.top - top - Math.max(0, room.bottom - top - box.height) / 2;
  if (!fitsAcross(box)) pane.scrollLeft += box.left - room.left - Math.max(0, room.width - box.width) / 2;
}

function go(place) {
  if (!steps[place]) return;
  // Setting the hash would take the focus from the button that was pressed.
  history.pushState(null, "", `#${steps[place].id}`);
  show();
}

function openView(view) {
  for (const figure of all("figure", steps[shown])) figure.classList.toggle("shown", figure.dataset.view === view);
  for (const tab of all("button[data-view]", steps[shown])) tab.ariaPressed = tab.dataset.view === view;
}

function changeSize(button) {
  const here = button.closest(".grids");
  const there = all(".grids", here.parentElement)[button.dataset.grids];
  [here.hidden, there.hidden] = [true, false];
  all("button", there).find((each) => each.ariaLabel === button.ariaLabel)?.focus({ preventScroll: true });
}

function switchMode() {
  root.dataset.mode = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
  try { localStorage[modeKey] = root.dataset.mode; } catch { /* The reader has turned storage off. */ }
}

// Lights all that stands for the same value or element, and brings that into view in the other panes.
function light(target) {
  all(".lit").forEach((element) => element.classList.remove("lit"));
  const step = steps[shown];
  const hovered = target.closest(linked);
  const cell = hovered?.dataset.element ? hovered.querySelector("title") : null;
  all("output", step).forEach((output) => (output.value = cell?.textContent ?? ""));
  // A name that the chosen picture lacks shows another, but only while it is lit.
  if (!target.closest(".pictures")) openView(step.querySelector(".pictures")?.dataset.chosen);
  if (!step.contains(hovered)) return;
  const names = ({ dataset }) => (dataset.values ?? dataset.value ?? dataset.line)?.split(" ") ?? [dataset.element];
  const wanted = new Set(names(hovered).filter(Boolean));
  for (const element of all(`${linked}, [data-line]`, step)) {
    if (names(element).some((name) => wanted.has(name))) element.classList.add("lit");
  }
  const source = step.querySelector(".source");
  const pane = source?.scrollHeight > source?.clientHeight ? source : step.querySelector(".text");
  // What is under the pointer stays there.
  if (source && !pane.contains(hovered)) reveal(all(".lit", source), pane);
  if (hovered.closest("figure")) return;
  const drawn = (figure) => all(".lit:not(.edge, [hidden] *)", figure).filter((each) => each.firstChild);
  const figure = [...all("figure.shown", step), ...all("figure", step)].find((each) => drawn(each).length);
  if (!figure) return;
  openView(figure.dataset.view);
  reveal(drawn(figure), figure);
}

function click({ target }) {
  const button = target.closest("button");
  if (!button) {
    light(target);
    pick(target);
    if (target.matches(".answer summary")) { steps[shown].dataset.answered = ""; showWayOn(); }
    if (target.matches(".remark .lit")) all(".source .lit")[0]?.scrollIntoView({ block: "nearest" });
  } else if (button.dataset.grids) changeSize(button);
  else if (button.dataset.view) { openView((button.closest(".pictures").dataset.chosen = button.dataset.view)); aim(); }
  else if (button.matches(".enlarge")) button.ariaPressed = steps[shown].classList.toggle("large");
  else if (button.matches(".listing *")) button.ariaPressed = button.closest(".listing").classList.toggle("whole");
  else ({ next, previous, mode: switchMode })[button.id]?.();
}

const next = () => (isOpen(steps[shown]) ? answer() : go(steps.findIndex((step, each) => each > shown && !isHidden(step))));
const previous = () => go(steps.findLastIndex((step, each) => each < shown && !isHidden(step)));
const keys = {
  ArrowRight: next, l: next, j: next, " ": (event) => (event.shiftKey ? previous() : next()),
  ArrowLeft: previous, h: previous, k: previous, Backspace: previous,
  Home: () => go(0),
  End: () => go(steps.findLastIndex((step) => !isHidden(step))),
  t: switchMode,
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, key)) return;
  if (key === " " && !event.shiftKey && target.matches("button, summary")) return;
  if (key.startsWith("Arrow") && target.matches("figure") && target.scrollWidth > target.clientWidth) return;
  event.preventDefault();
  keys[key](event);
});
addEventListener("hashchange", show);
// A pointer on its way elsewhere crosses many names, and the panes should not follow each.
let resting;
document.addEventListener("mouseover", ({ target }) => {
  clearTimeout(resting);
  resting = setTimeout(light, target.closest("[data-element]") ? 0 : 100, target);
});
document.addEventListener("click", click);
try { if (localStorage[modeKey]) root.dataset.mode = localStorage[modeKey]; } catch { /* As above. */ }
all("[data-pick-op], [data-pick-element]").forEach(preparePick);
root.classList.add("scripted");
show();
