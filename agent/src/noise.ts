// Privacy browsers and extensions add noise that stays the same for a session, so measuring twice does not always
// show it. These ask questions whose answers are known.

const SIDE = 32;
const COLOUR = [18, 52, 86, 255];

export function canvasIsNoised(): boolean {
  const canvas = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) return false;
  context.fillStyle = `rgb(${COLOUR.slice(0, 3)})`;
  context.fillRect(0, 0, SIDE, SIDE);
  return context.getImageData(0, 0, SIDE, SIDE).data.some((value, place) => value !== COLOUR[place % 4]);
}

export function audioIsNoised(): boolean {
  const buffer = new AudioBuffer({ length: 1024, sampleRate: 44100 });
  buffer.copyToChannel(new Float32Array(buffer.length).fill(0.5), 0);
  return buffer.getChannelData(0).some((value) => value !== 0.5);
}
