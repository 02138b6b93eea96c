const byId = (id) => document.getElementById(id);
const { root, panels, pieces, ops, findings } = JSON.parse(byId("data").textContent);
const [view, sheet, ties, results] = ["view", "sheet", "ties", "results"].map(byId);
const PAD = 16, HEADING = 40, GAP = 56, MOST_RESULTS = 200;
// By the key of each unfolded group: the panel that it shows, which for a repeat is one of its copies.
const open = new Map();
const camera = { x: 0, y: 0, zoom: 1 };

function add(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

const headingOf = (key) => [panels[key].title, panels[key].lines].filter(Boolean).join(" · ");

function fold(key) {
  for (const [other, panel] of open) if (panel.opener === key) fold(other);
  open.get(key)?.element.remove();
  open.delete(key);
}

function unfold(key, opener, copy = 0) {
  const copies = panels[key].copies, shown = copies ? copies[copy] : key;
  if (open.get(key)?.shown === shown) return;
  fold(key);
  const { svg, height } = panels[shown], heading = headingOf(shown);
  const title = copies ? `${copy + 1} of ${copies.length} · ${heading}` : heading;
  const indent = PAD + (copies ? 44 : 0);
  const width = Math.max(panels[shown].width + 2 * PAD, indent + 8 * title.length + 44);
  const element = add(sheet, "g", { class: "panel", "data-panel": key });
  add(element, "rect", { class: "backing", width, height: height + HEADING + PAD, rx: 10 });
  add(element, "text", { class: "g-caption g-text", x: indent, y: 24 }, title);
  const markup = svg.map((piece) => pieces[piece]).join("");
  // The markup is irscope's own, and the user's text in it is escaped.
  add(element, "g", { transform: `translate(${(width - panels[shown].width) / 2} ${HEADING})` }).innerHTML = markup;
  const control = (name, sign, x, action) => {
    add(element, "text", { class: `control ${name}`, x, y: 25 }, sign).onclick = () => { action(); arrange(); };
  };
  if (key !== root) control("close", "×", width - 26, () => fold(key));
  if (copies) {
    control("previous", "◀", PAD, () => unfold(key, opener, (copy || copies.length) - 1));
    control("next", "▶", PAD + 20, () => unfold(key, opener, (copy + 1) % copies.length));
  }
  open.set(key, { element, opener, shown, width, height: height + HEADING + PAD });
}

const boxOf = (key, within) => open.get(within)?.element.querySelector(`[id="node-${key}"]`);

function extentOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect(), { x, y, zoom } = camera;
  return { x: (left - x) / zoom, y: (top - y) / zoom, width: width / zoom, height: height / zoom };
}

// Each panel goes right of the one that opens it, as near its box as the panels above allow.
function arrange() {
  const placed = [];
  ties.replaceChildren();
  sheet.querySelectorAll(".open").forEach((box) => box.classList.remove("open"));
  const place = (key, x, y) => {
    const panel = Object.assign(open.get(key), { x, y });
    for (const other of placed) {
      if (other.x < x + panel.width && x < other.x + other.width) panel.y = Math.max(panel.y, other.y + other.height + 24);
    }
    placed.push(panel);
    panel.element.setAttribute("transform", `translate(${x} ${panel.y})`);
    const inner = [...open.keys()].filter((other) => open.get(other).opener === key);
    const boxes = inner.map((other) => [other, extentOf(boxOf(other, key))]).sort((a, b) => a[1].y - b[1].y);
    for (const [other, box] of boxes) {
      boxOf(other, key).classList.add("open");
      const to = place(other, x + panel.width + GAP, Math.max(0, box.y - open.get(other).height / 2));
      const edge = x + panel.width, middle = box.y + box.height / 2, end = to.y + 20;
      add(ties, "path", { d: `M${box.x + box.width} ${middle}H${edge}C${to.x} ${middle} ${edge} ${end} ${to.x} ${end}` });
    }
    return panel;
  };
  place(root, 0, 0);
  sheet.append(ties);
}

function look(x, y, zoom) {
  Object.assign(camera, { x, y, zoom });
  sheet.setAttribute("transform", `translate(${x} ${y}) scale(${zoom})`);
}

function zoomBy(factor, x = view.clientWidth / 2, y = view.clientHeight / 2) {
  factor = Math.min(4, Math.max(0.02, camera.zoom * factor)) / camera.zoom;
  look(x - (x - camera.x) * factor, y - (y - camera.y) * factor, camera.zoom * factor);
}

function fit() {
  const { x, y, width, height } = extentOf(sheet);
  const zoom = Math.min(1.2, (view.clientWidth - 40) / width, (view.clientHeight - 40) / height);
  look(view.clientWidth / 2 - (x + width / 2) * zoom, view.clientHeight / 2 - (y + height / 2) * zoom, zoom);
}

function bringIntoView(element) {
  if (camera.zoom < 0.6) zoomBy(0.8 / camera.zoom);
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const shift = (low, high, room) => Math.max(30 - low, Math.min(0, room - 30 - high));
  look(camera.x + shift(left, right, view.clientWidth), camera.y + shift(top, bottom, view.clientHeight), camera.zoom);
}

// Unfolds all that lies around a group, and the group. Gives the key under which it is open.
function reveal(key) {
  if (key === root) return root;
  const parent = panels[key].parent, copies = panels[parent].copies;
  if (!copies) return unfold(key, reveal(parent)), key;
  unfold(parent, parent === root ? null : reveal(panels[parent].parent), copies.indexOf(key));
  return parent;
}

function choose(op, moves = true) {
  const [panel, key, line, label, , text] = ops[op];
  const within = moves ? reveal(panel) : null;
  if (moves) arrange();
  const box = moves ? boxOf(key, within) ?? open.get(within).element : byId(`node-${key}`);
  sheet.querySelectorAll(".chosen").forEach((other) => other.classList.remove("chosen"));
  box?.classList.add("chosen");
  if (moves) bringIntoView(open.get(within).element), bringIntoView(box);
  const notes = findings.filter((finding) => finding[0] === +op).map((finding) => finding[2]);
  byId("place").textContent = [label, `line ${line}`, panels[panel].name].filter(Boolean).join(" · ");
  byId("text").textContent = [text, ...notes].join("\n\n");
}

function list(rows, total, noun) {
  byId("count").textContent = total || noun !== "findings" ? `${noun}: ${total}${total > rows.length ? `, of which the first ${rows.length}` : ""}` : "";
  results.replaceChildren();
  for (const [text, kind, action] of rows) {
    const button = add(results, "button", { class: kind, title: text }, text);
    button.onclick = () => {
      results.querySelector(".chosen")?.classList.remove("chosen");
      button.classList.add("chosen");
      button.scrollIntoView({ block: "nearest" });
      action();
    };
  }
}

function search() {
  const query = byId("search").value.trim().toLowerCase();
  if (!query) {
    const rows = findings.map(([op, severity, text]) => [`${ops[op][2]}: ${text}`, severity, () => choose(op)]);
    return list(rows, rows.length, "findings");
  }
  const holds = (text) => text?.toLowerCase().includes(query);
  const isExact = (op) => ops[op][3].toLowerCase() === query;
  const found = Object.keys(ops).filter((op) => ops[op].slice(3).some(holds));
  found.sort((a, b) => isExact(b) - isExact(a) || ops[a][2] - ops[b][2]);
  const groups = Object.keys(panels).filter((key) => holds(panels[key].title) || holds(panels[key].name));
  const show = (key) => { const within = reveal(key); arrange(); bringIntoView(open.get(within).element); };
  const rows = found.slice(0, MOST_RESULTS).map((op) => [`${ops[op][2]}: ${ops[op][3]} ${ops[op][4]}`, "", () => choose(op)]);
  rows.push(...groups.slice(0, MOST_RESULTS).map((key) => [`▸ ${headingOf(key)}`, "", () => show(+key)]));
  list(rows, found.length + groups.length, "matches");
}

let dragged = 0;
view.onpointerdown = () => { dragged = 0; };
view.onpointermove = (event) => {
  if (!(event.buttons & 1)) return;
  dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
  look(camera.x + event.movementX, camera.y + event.movementY, camera.zoom);
};
view.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.clientX, event.clientY);
}, { passive: false });
view.onclick = (event) => {
  event.preventDefault();
  if (dragged > 4) return;
  const link = event.target.closest("a"), node = event.target.closest("[data-group], [data-op]");
  if (link) {
    const key = link.getAttribute("href").replace("#node-", "");
    if (ops[key]) choose(key);
    else if (byId(`node-${key}`)) bringIntoView(byId(`node-${key}`));
  } else if (node?.dataset.group) {
    const key = +node.dataset.group;
    if (open.has(key)) fold(key);
    else unfold(key, +node.closest(".panel").dataset.panel);
    arrange();
    if (open.has(key)) bringIntoView(open.get(key).element);
  } else if (ops[node?.dataset.op]) choose(node.dataset.op, false);
};
view.onmouseover = (event) => {
  sheet.querySelectorAll(".lit").forEach((edge) => edge.classList.remove("lit"));
  const { values, value } = event.target.closest("[data-values], [data-value]")?.dataset ?? {};
  for (const each of (values ?? value)?.split(" ") ?? []) {
    sheet.querySelectorAll(`.edge[data-value="${each}"]`).forEach((edge) => edge.classList.add("lit"));
  }
};

const pan = (x, y) => () => look(camera.x + x, camera.y + y, camera.zoom);
const keys = {
  "/": () => byId("search").select(), "+": () => zoomBy(1.25), "=": () => zoomBy(1.25), "-": () => zoomBy(0.8), 0: fit,
  ArrowLeft: pan(80, 0), ArrowRight: pan(-80, 0), ArrowUp: pan(0, 80), ArrowDown: pan(0, -80),
};
addEventListener("keydown", (event) => {
  if (event.target === byId("search")) {
    if (event.key === "Enter") (results.querySelector(".chosen")?.nextSibling ?? results.firstChild)?.click();
    if (event.key === "Escape") event.target.blur();
  } else if (Object.hasOwn(keys, event.key) && !(event.altKey || event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    keys[event.key]();
  }
});
byId("search").oninput = search;
byId("closer").onclick = keys["+"];
byId("further").onclick = keys["-"];
byId("fit").onclick = fit;
byId("fold").onclick = () => { fold(root); unfold(root, null); arrange(); fit(); };

// The page starts with the first finding, or else with the largest group unfolded two levels deep.
unfold(root, null);
for (let key = root, level = 0; level < 2 && !findings.length; level++) {
  const inner = [...open.get(key).element.querySelectorAll("[data-group]")].map((box) => +box.dataset.group);
  if (!inner.length) break;
  const largest = inner.reduce((a, b) => (panels[b].size > panels[a].size ? b : a));
  unfold(largest, key);
  key = largest;
}
arrange();
fit();
search();
results.firstChild?.click();
