const root = document.documentElement;
const steps = [...document.querySelectorAll("main > section")];
const links = [...document.querySelectorAll("nav a")];
const linked = "[data-values], [data-value], [data-element]";
let shown = 0;

function show() {
  const target = document.getElementById(location.hash.slice(1));
  // A graph's connectors link to nodes within the step.
  if (target && !steps.includes(target) && steps[shown].matches(".shown") && steps[shown].contains(target)) return;
  shown = Math.max(0, steps.findIndex((step) => step.contains(target)));
  steps.forEach((step, place) => {
    step.classList.toggle("shown", place === shown);
    links[place].ariaCurrent = place === shown ? "step" : null;
  });
  links[shown].scrollIntoView({ block: "nearest", inline: "nearest" });
  scrollTo(0, 0);
  const source = steps[shown].querySelector(".source");
  const change = source?.querySelector(".focus") ?? source?.querySelector(".added, .removed");
  if (change) source.scrollTop = change.offsetTop - source.clientHeight / 3;
}

function go(place) {
  if (steps[place]) location.hash = steps[place].id;
}

function switchMode() {
  root.dataset.mode = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
}

const next = () => go(shown + 1);
const previous = () => go(shown - 1);
const keys = {
  ArrowRight: next, l: next, j: next, " ": next,
  ArrowLeft: previous, h: previous, k: previous, Backspace: previous,
  Home: () => go(0),
  End: () => go(steps.length - 1),
  t: switchMode,
};

function light(target) {
  document.querySelectorAll(".lit").forEach((element) => element.classList.remove("lit"));
  const hovered = target.closest(linked);
  if (!hovered) return;
  const names = (element) => element.dataset.values?.split(" ") ?? [element.dataset.value ?? element.dataset.element];
  const wanted = new Set(names(hovered).filter(Boolean));
  for (const element of hovered.closest("section").querySelectorAll(linked)) {
    if (names(element).some((name) => wanted.has(name))) element.classList.add("lit");
  }
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
  if (event.key === " " && event.target.matches("button")) return;
  event.preventDefault();
  keys[event.key]();
});
addEventListener("hashchange", show);
addEventListener("load", show);
document.addEventListener("mouseover", (event) => light(event.target));
document.addEventListener("click", (event) => event.target.closest("figure")?.classList.toggle("full"));
document.querySelector("#mode").addEventListener("click", switchMode);
root.classList.add("scripted");
show();
