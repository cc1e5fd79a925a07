// Each still chart becomes a live one when it comes into view.
const tip = make("div", { className: "vt-tip", hidden: true, role: "status" });
const ring = make("div", { className: "vt-ring", hidden: true });
document.querySelector("main.vt").append(ring, tip);
const FINGER = 24;

const valueOf = (mark) => mark.__data__?.tooltip;
const marksOf = (chart) => all(".role-mark > path", chart).filter(valueOf);

function centerOf(mark) {
  const box = mark.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}

function showValue(mark) {
  tip.hidden = ring.hidden = !mark;
  if (!mark) return;
  tip.textContent = valueOf(mark);
  tip.style.left = "0";
  const [x, y] = centerOf(mark);
  const left = Math.max(4, Math.min(x - tip.offsetWidth / 2, document.documentElement.clientWidth - tip.offsetWidth - 4));
  const top = y - tip.offsetHeight - 14 > 44 ? y - tip.offsetHeight - 14 : y + 14;
  Object.assign(tip.style, { left: `${left + scrollX}px`, top: `${top + scrollY}px` });
  Object.assign(ring.style, { left: `${x + scrollX}px`, top: `${y + scrollY}px` });
}

function markNear(chart, { target, clientX, clientY }) {
  if (valueOf(target)) return target;
  const distance = (mark) => Math.hypot(...centerOf(mark).map((at, axis) => at - [clientX, clientY][axis]));
  const near = marksOf(chart).map((mark) => [distance(mark), mark]).filter(([away]) => away < FINGER);
  return near.sort((a, b) => a[0] - b[0])[0]?.[1];
}

function offerValues(chart) {
  let position = -1;
  chart.addEventListener("pointermove", ({ pointerType, target }) => {
    if (pointerType === "mouse") showValue(valueOf(target) && target);
  });
  chart.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && showValue(null));
  chart.addEventListener("click", (event) => showValue(markNear(chart, event)));
  chart.addEventListener("blur", () => showValue(null));
  chart.addEventListener("keydown", (event) => {
    const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (event.key === "Escape") showValue(null);
    if (!by || event.target !== chart) return;
    event.preventDefault();
    const marks = marksOf(chart);
    position = (Math.max(position, by > 0 ? -1 : 0) + by + marks.length) % marks.length || 0;
    showValue(marks[position]);
  });
}

// Vega-Lite's own legend binding picks a curve out; here an entry hides it.
function clickableLegend(spec) {
  if (!spec.signals?.some((signal) => signal.name === "hidden")) return spec;
  for (const legend of spec.legends ?? []) {
    legend.encode ??= {};
    for (const part of ["labels", "symbols"]) {
      const opacity = { signal: "indexof(hidden, datum.value) < 0 ? 1 : 0.3" };
      const update = { ...legend.encode[part]?.update, opacity, cursor: { value: "pointer" } };
      legend.encode[part] = { ...legend.encode[part], interactive: true, update };
    }
  }
  return spec;
}

// Returns whether there is a legend with a choice in it.
function offerLegend(chart, view, spec) {
  const entries = spec.layer ? all(".role-legend-label text", chart) : [];
  const toggle = (name) => {
    const hidden = view.signal("hidden");
    view.signal("hidden", hidden.includes(name) ? hidden.filter((other) => other !== name) : [...hidden, name]);
    entries.find((entry) => entry.__data__.datum.value === name)?.setAttribute("aria-pressed", hidden.includes(name));
    view.runAsync();
  };
  if (entries.length < 2) return false;
  view.addEventListener("click", (event, item) => {
    if (item?.mark?.role?.startsWith("legend-") && item.datum?.value !== undefined) toggle(item.datum.value);
  });
  all("[aria-hidden]", chart).forEach((part) => part.querySelector(".role-legend-label") && part.removeAttribute("aria-hidden"));
  for (const entry of entries) {
    Object.assign(entry, { tabIndex: 0, role: "button", ariaPressed: "true" });
    entry.addEventListener("keydown", (event) => {
      if (!["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      toggle(entry.__data__.datum.value);
    });
  }
  return true;
}

function hints(spec, hasLegend) {
  const zooms = spec.layer?.[0].params;
  const pointer = isTouch
    ? ["Tap for a value", hasLegend && "tap the legend to hide"]
    : ["Hover for values", zooms && "Ctrl + scroll zooms, double-click resets", hasLegend && "click the legend to hide"];
  const keys = ["← → step through the values", hasLegend && "Tab, then Enter, hides a curve"];
  const line = (className, parts) => make("span", { className }, parts.filter(Boolean).join(" · "));
  return [line("vt-hint", pointer), line("vt-hint-keys", keys)];
}

const EMBEDDING = { renderer: "svg", actions: false, mode: "vega-lite", patch: clickableLegend, tooltip: () => {} };

// The page shows the title as text, so the file is drawn anew, with its title and with what the reader has chosen.
async function save(figure, spec, shown, format) {
  const { view } = await window.vtEmbed(make("div"), spec, EMBEDDING);
  view.logLevel(1);
  if (spec.layer) view.signal("hidden", shown.signal("hidden"));
  if (spec.layer?.[0].params) view.data("zoom_store", shown.data("zoom_store"));
  await view.runAsync();
  const name = `${figure.closest(".vt-result").dataset.name} - ${spec.title.text}`.replace(/[\s\\/:*?"<>|]+/g, " ");
  const href = await view.toImageURL(format, format === "png" ? 3 : 1);
  make("a", { href, download: `${name.slice(0, 180)}.${format}` }).click();
  view.finalize();
}

async function upgrade(figure) {
  const spec = JSON.parse(figure.querySelector("script").textContent);
  const chart = make("div", { className: "vt-plot", tabIndex: 0, role: "group", ariaLabel: spec.title.text });
  const width = Math.max(260, figure.clientWidth);
  const { view } = await window.vtEmbed(chart, { ...spec, title: undefined, width }, EMBEDDING);
  view.logLevel(1); // errors only: hiding a curve may leave a layer empty, of which Vega warns
  offerValues(chart);
  const saving = ["png", "svg"].map((format) => button(`Save ${format.toUpperCase()}`, () => save(figure, spec, view, format)));
  const tools = make("div", { className: "vt-tools" }, ...hints(spec, offerLegend(chart, view, spec)), ...saving);
  const hadFocus = figure.contains(document.activeElement);
  figure.querySelector(".vt-drawing").replaceChildren(chart, tools);
  figure.tabIndex = -1;
  if (hadFocus) chart.focus({ preventScroll: true });
  figure.classList.add("vt-live");
}

if (window.vtEmbed) {
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        watcher.unobserve(target);
        upgrade(target);
      }
    },
    { rootMargin: "400px" },
  );
  for (const figure of all(".vt-chart")) {
    figure.tabIndex = 0; // so that Tab does not pass over a chart that is still out of view
    watcher.observe(figure);
  }
  document.addEventListener("pointerdown", ({ target }) => target.closest(".vt-plot") || showValue(null));
}
