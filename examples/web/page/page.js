import init, { Device } from "./wavepick_web.js";

const element = (id) => document.getElementById(id);
const say = (id, text, kind = "") => Object.assign(element(id), { textContent: text, className: kind });

/** The rows of one of the `.npy` files, which are f32 or f16 after a header of 128 bytes. */
async function load(file) {
  const bytes = await (await fetch(file)).arrayBuffer();
  const header = new TextDecoder().decode(bytes.slice(0, 128));
  const [rows, columns] = header.match(/\((\d+), (\d+)\)/).slice(1).map(Number);
  const values = new (header.includes("<f2") ? Uint16Array : Float32Array)(bytes, 128);
  return Array.from({ length: rows }, (_, row) => values.subarray(row * columns, (row + 1) * columns));
}

/** Holds a device to the tokens that every release gives on every backend. */
async function check(device, name) {
  const lines = (await (await fetch("golden.jsonl")).text()).trim().split("\n").map((line) => JSON.parse(line));
  const files = {};
  let count = 0;
  for (const [done, { file, flags, rows }] of lines.entries()) {
    say("check", `Checking ${name} against the golden tokens: ${done} of ${lines.length} settings…`);
    for (const [row, logits] of (files[file] ??= await load(file)).entries()) {
      const drawn = await (logits instanceof Uint16Array ? device.draw_f16(logits, flags) : device.draw(logits, flags));
      if (`${drawn.tokens}` !== `${rows[row].tokens}` || drawn.kept !== rows[row].kept) {
        throw new Error(`row ${row} of ${file} with ${flags} gave ${drawn.tokens}, and not ${rows[row].tokens}`);
      }
      count += drawn.tokens.length;
    }
  }
  say("check", `✓ All ${count.toLocaleString("en")} golden tokens are right on ${name}.`, "good");
}

function show(drawn, flags, words) {
  const word = (token) => words[token]?.trim() || `token ${token}`;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  say("token", word(drawn.tokens[0]));
  say("kept", drawn.kept.toLocaleString("en"));
  say("command", `wavepick sample ${flags}`);
  element("token").dataset.id = drawn.tokens[0];
  element("shares").replaceChildren(
    ...Array.from(drawn.best, (token, rank) => {
      const [line, share] = [make("div"), drawn.probabilities[rank]];
      line.classList.toggle("drawn", token === drawn.tokens[0]);
      const percent = make("span", { textContent: `${(100 * share).toFixed(1)}%` });
      line.append(make("span", { textContent: word(token) }), make("meter", { value: share }), percent);
      return line;
    }),
  );
}

await init();
let [device, name] = [Device.cpu(), "the CPU"];
try {
  [device, name] = [await Device.gpu(), "your GPU"];
  say("device", `✓ ${device.describe()}, passed its known-answer test.`, "good");
} catch (error) {
  say("device", `This page runs on your CPU, as ${error.message}.`, "bad");
}
const [[, row], words] = await Promise.all([load("smollm2.npy"), fetch("words.json").then((file) => file.json())]);

// A slider moves faster than a GPU may answer, so only its latest value is drawn next.
let [wanted, isDrawing] = ["", false];
async function update() {
  const sliders = [...element("settings").querySelectorAll("input")];
  sliders.forEach((slider) => (slider.nextElementSibling.value = slider.value));
  wanted = sliders.map((slider) => `--${slider.name} ${slider.value}`).join(" ");
  if (isDrawing) return;
  isDrawing = true;
  try {
    for (let flags; flags !== wanted; ) {
      flags = wanted;
      show(await device.draw(row, flags), flags, words);
    }
  } catch (error) {
    say("problem", error.message, "bad");
  }
  isDrawing = false;
}
element("settings").addEventListener("input", update);
await update();
await check(device, name).catch((error) => say("check", `✗ The check failed on ${name}: ${error.message}`, "bad"));
