// The scripts improve a page that is already complete without them. They share one scope, and this one comes first.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const isTouch = matchMedia("(hover: none)").matches;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const button = (text, onclick) => make("button", { type: "button", onclick }, text);

// Unfold what hides an element, go there, and let the next Tab start from it.
function reveal(target) {
  for (let part = target; part; part = part.parentElement) if (part.matches("details")) part.open = true;
  const stop = target.querySelector(":scope > summary") ?? target;
  if (stop.tabIndex < 0) stop.tabIndex = -1;
  stop.focus({ preventScroll: true });
  target.scrollIntoView();
}

function followHash(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target) reveal(target);
}

// pytest-html names each test's row by its id, and draws the table anew when a row unfolds.
function showLog(test) {
  const isOfTest = (id) => id === test || id.startsWith(`${test}::`) || id.startsWith(`${test}@`);
  const row = () => all("#results-table > tbody").find(({ id }) => isOfTest(id));
  row()?.querySelector(".col-result.collapsed")?.click();
  reveal(row() ?? document.getElementById("results-table"));
}

async function copy(code, pressed) {
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    pressed.textContent = "Copied";
  } catch {
    // A page from a plain http server has no clipboard object.
    pressed.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (pressed.textContent = "Copy"), 2000);
}

for (const code of all(".vt-command pre")) code.after(button("Copy", (event) => copy(code, event.target)));

const menu = document.querySelector(".vt-nav details");
document.addEventListener("click", (event) => {
  const link = event.target.closest('.vt a[href^="#"]');
  if (menu && (link || !menu.contains(event.target))) menu.open = false;
  if (link?.dataset.test) {
    event.preventDefault();
    showLog(link.dataset.test);
  } else if (link?.hash === location.hash) followHash(link.hash);
});
menu?.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.firstElementChild.focus();
});
addEventListener("hashchange", () => followHash(location.hash));
addEventListener("load", () => followHash(location.hash));

// The styles show pytest-html's title and environment last. Moving them there makes Tab follow the page.
addEventListener("DOMContentLoaded", () => {
  const parts = [...document.body.children];
  const summary = parts.findIndex((part) => part.matches(".summary"));
  if (summary > 0) document.body.append(...parts.slice(0, summary));
});
