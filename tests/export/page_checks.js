// Runs in a page. Visits every step and picture, and hovers over names and nodes in each pane.
(isLesson) => {
  const faults = [];
  let lit = 0;
  const isDrawn = (element) => element.getBoundingClientRect().height > 0;
  const isSeen = (element) => {
    const box = element.getBoundingClientRect();
    let [left, top, right, bottom] = [0, 0, innerWidth, innerHeight];
    for (let pane = element.parentElement; pane; pane = pane.parentElement) {
      if (getComputedStyle(pane).overflowY !== "auto") continue;
      const room = pane.getBoundingClientRect();
      [left, top] = [Math.max(left, room.left), Math.max(top, room.top)];
      [right, bottom] = [Math.min(right, room.right), Math.min(bottom, room.bottom)];
    }
    const across = Math.min(right, box.right) - Math.max(left, box.left);
    const down = Math.min(bottom, box.bottom) - Math.max(top, box.top);
    return box.height > 0 && across >= Math.min(box.width - 2, 200) && down >= Math.min(box.height - 2, 100);
  };

  steps.forEach((step, place) => {
    const fault = (words) => faults.push(`${step.id}: ${words}`);
    go(place);
    if (root.scrollWidth > innerWidth || root.scrollHeight > innerHeight) fault("it overflows the window");
    for (const key of isLesson ? all(".note strong", step) : []) {
      if (!key.closest(".terminal") && !/^(back)?space$/.test(key.textContent)) fault(`the note names the key ${key.textContent}`);
    }
    const opened = step.querySelector(".pictures")?.dataset.chosen;
    // A wider pane only makes a picture larger.
    for (const figure of innerWidth < 800 ? all("figure", step) : []) {
      openView(figure.dataset.view);
      if (figure.clientHeight < 250) fault("a picture has no room");
      for (const svg of all("svg", figure).filter(isDrawn)) {
        const smallest = Math.min(...all("text", svg).map((text) => parseFloat(getComputedStyle(text).fontSize)));
        const size = (smallest * svg.getBoundingClientRect().width) / svg.viewBox.baseVal.width;
        if (size < 10) fault(`text of ${size} px`);
      }
      for (const node of all(".node", figure)) {
        const [fill, ink] = ["rect", "text tspan"].map((part) => getComputedStyle(node.querySelector(part)).fill);
        if (fill === ink || fill === getComputedStyle(document.body).color) fault("a node has the colour of text");
      }
    }
    if (all(".text > * > *, .note code, .source div", step).some((each) => parseFloat(getComputedStyle(each).fontSize) < 10)) fault("small text");

    const source = step.querySelector(".source");
    for (const kind of [".note [data-values]", ".source [data-values]", ".node"]) {
      // The first and the last are the farthest apart, so each has to scroll.
      const ends = all(kind, step).filter((each) => kind !== ".node" || each.closest("[data-view=graph]"));
      openView(kind === ".node" ? "graph" : opened);
      const drawn = ends.filter(isDrawn);
      for (const hovered of new Set([drawn.at(-1), drawn[0]].filter(Boolean))) {
        light(hovered);
        const name = hovered.textContent.slice(0, 30);
        const inPicture = all("figure :is(.node, .inline, .tensor).lit:not(:empty, [hidden] *)", step);
        if (kind !== ".node" && inPicture.length && !all("figure .lit:not(.edge)", step).some(isSeen)) fault(`${name} is not seen in a picture`);
        // On a phone, the note and the source scroll as one.
        const isApart = kind === ".node" || (kind.startsWith(".note") && innerWidth > 800);
        const inSource = all(".lit", source).filter(isDrawn);
        if (isApart && inSource.length && !inSource.some(isSeen)) fault(`${name} is not seen in the source`);
        lit += inPicture.length > 0;
      }
    }
  });
  return { faults, lit };
}
