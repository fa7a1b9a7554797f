// Packs the lesson's blocks into slides by measuring them, so that none overflows with any font.
addEventListener("load", () => {
  const stage = document.querySelector("main");
  const blocks = [...stage.children];
  const slides = [];
  let heading = "";
  stage.replaceChildren();

  const overflows = (slide) =>
    slide.scrollHeight > slide.clientHeight || slide.scrollWidth > slide.clientWidth;
  const isHeading = (block) => /^H\d$/.test(block.tagName);
  const isVote = (block) => Boolean(block.querySelector(".vote"));
  const isTask = (block) => block.tagName === "P" && /^(Explore|Try it)\./.test(block.textContent);

  function newSlide(...contents) {
    const slide = stage.appendChild(document.createElement("section"));
    slide.dataset.heading = heading;
    slide.append(...contents);
    slides.push(slide);
    return slide;
  }

  function shrinkToFit(slide, smallest) {
    let zoom = 1;
    const apply = () => [...slide.children].forEach((block) => (block.style.zoom = zoom));
    for (apply(); overflows(slide) && zoom > smallest; apply()) zoom -= 0.02;
    return !overflows(slide);
  }

  for (const block of blocks) {
    let slide = slides.at(-1);
    const last = slide?.lastElementChild;
    if (/^H[12]$/.test(block.tagName)) heading = block.textContent;
    const mustBreak = last && (/^H[12]$/.test(block.tagName) || isVote(block) || isVote(last) || isTask(block));
    if (!slide || (mustBreak && !isHeading(last))) slide = newSlide();
    slide.append(block);
    if (slide.children.length > 1 && !shrinkToFit(slide, 0.85) && !isHeading(last)) {
      const full = slide;
      slide = newSlide(block);
      if (block.matches(".output") && last.matches(".highlight") && full.children.length > 1) {
        slide.prepend(last); // code goes with its output, if both fit
        if (!shrinkToFit(slide, 0.8)) full.append(last);
      }
      shrinkToFit(full, 0.2);
    }
    shrinkToFit(slide, 0.2);
  }
  slides.forEach((slide, n) => (slide.dataset.number = `${n + 1} / ${slides.length}`));

  // A vote's answer, and the explanation under a picture to explore, wait for the next step.
  for (const slide of slides.filter((slide) => /^Explore\./.test(slide.querySelector("p")?.textContent))) {
    slide.querySelectorAll(":scope > .output ~ :not(.output)").forEach((block) => block.classList.add("answer"));
  }
  const steps = slides.flatMap((slide) =>
    slide.querySelector(".answer") ? [[slide, false], [slide, true]] : [[slide, false]],
  );
  let position = 0;
  function show(wanted) {
    position = Math.min(Math.max(wanted || 0, 0), steps.length - 1);
    const [current, answered] = steps[position];
    slides.forEach((slide) => (slide.className = ""));
    current.className = answered ? "current answered" : "current";
    history.replaceState(null, "", `#${position}`);
  }
  const moves = { ArrowRight: 1, " ": 1, PageDown: 1, ArrowLeft: -1, PageUp: -1, Home: -1e6, End: 1e6 };
  addEventListener("keydown", (event) => event.key in moves && show(position + moves[event.key]));
  addEventListener("click", (event) => show(position + (event.clientX < innerWidth / 4 ? -1 : 1)));
  const fitWindow = () => (stage.style.scale = Math.min(innerWidth / 1280, innerHeight / 720));
  addEventListener("resize", fitWindow);
  fitWindow();
  show(Number(location.hash.slice(1)));
});
