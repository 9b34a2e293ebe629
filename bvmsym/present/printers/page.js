// The steps of a page appear one at a time, and its slider chooses among pictures that were drawn beforehand.
const steps = [...document.querySelectorAll("[data-step]")];
const controls = document.querySelector("nav");

function reveal(count) {
  const hidden = steps.filter((step) => step.hidden).slice(0, count);
  for (const step of hidden) step.hidden = false;
  hidden[0]?.scrollIntoView({ block: "start" });
  controls.hidden = steps.every((step) => !step.hidden);
}

if (controls && steps.length > 1) {
  for (const step of steps.slice(1)) step.hidden = true;
  controls.hidden = false;
  controls.querySelector("[name=next]").addEventListener("click", () => reveal(1));
  controls.querySelector("[name=all]").addEventListener("click", () => reveal(steps.length));
}

const slider = document.querySelector("[name=sigma]");
slider?.addEventListener("input", () => {
  const frame = document.querySelectorAll("template")[slider.valueAsNumber];
  document.querySelector("[data-frame]").replaceChildren(frame.content.cloneNode(true));
});
