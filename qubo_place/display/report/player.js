const byId = (id) => document.getElementById(id);
const { cities, frames } = JSON.parse(byId("frames").textContent);
const canvas = byId("ring"), pen = canvas.getContext("2d"), scrub = byId("scrub"), play = byId("play");
const extent = (axis) => cities.reduce((most, city) => Math.max(most, city[axis]), 1);
const [width, height] = [extent(0), extent(1)];
const scale = Math.min((canvas.width - 60) / width, (canvas.height - 60) / height);
const place = ([x, y]) => [canvas.width / 2 + (x - width / 2) * scale, canvas.height / 2 - (y - height / 2) * scale];
let timer = null;

function draw() {
  const frame = frames[scrub.valueAsNumber], dot = cities.length > 2000 ? 2 : 7;
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.fillStyle = "#1c2330";
  for (const [x, y] of cities.map(place)) pen.fillRect(x - dot / 2, y - dot / 2, dot, dot);
  pen.strokeStyle = "#d9480f";
  pen.lineWidth = 2.5;
  pen.beginPath();
  for (const node of frame.nodes) pen.lineTo(...place(node));
  pen.closePath();
  pen.stroke();
  for (const name of ["step", "length", "learning_rate", "radius"]) {
    byId(name).textContent = frame[name].toLocaleString("en", { maximumSignificantDigits: frame[name] < 100 ? 4 : name === "step" ? 12 : 6 });
  }
}

function stop() {
  clearInterval(timer);
  timer = null;
  play.textContent = "Play";
}

play.onclick = () => {
  if (timer !== null) return stop();
  if (scrub.value === scrub.max) scrub.value = 0;
  play.textContent = "Pause";
  timer = setInterval(() => {
    scrub.stepUp();
    draw();
    if (scrub.value === scrub.max) stop();
  }, 100);
};
scrub.oninput = () => {
  stop();
  draw();
};
scrub.max = frames.length - 1;
draw();
