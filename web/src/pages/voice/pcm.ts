/** Sound as the engine takes and gives it: mono 16-bit little-endian PCM. */
export const INPUT_RATE = 16_000;
export const PIECE_MS = 50;

const AUDIO_TAG = 0x01;

/** A socket's binary frame. */
export function toFrame(samples: Int16Array): Uint8Array {
  const frame = new DataView(new ArrayBuffer(1 + 2 * samples.length));
  frame.setUint8(0, AUDIO_TAG);
  samples.forEach((sample, at) => frame.setInt16(1 + 2 * at, sample, true));
  return new Uint8Array(frame.buffer);
}

/** Levels from -1 to 1. None, if the frame is not audio. */
export function fromFrame(bytes: ArrayBuffer): Float32Array {
  const frame = new DataView(bytes);
  const isAudio = bytes.byteLength > 0 && frame.getUint8(0) === AUDIO_TAG;
  const length = isAudio ? (bytes.byteLength - 1) >> 1 : 0;
  return Float32Array.from({ length }, (_, at) => frame.getInt16(1 + 2 * at, true) / 0x8000);
}

/** The root mean square, from 0 to 1. */
export const loudness = (samples: Int16Array): number =>
  Math.sqrt(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length) / 0x8000;

/** 60 dB below full scale. */
const QUIET = 0.001;

/** False also if this browser cannot decode it. */
export async function isSilent(recording: Blob): Promise<boolean> {
  const decoder = new OfflineAudioContext(1, 1, INPUT_RATE);
  const sound = await decoder.decodeAudioData(await recording.arrayBuffer()).catch(() => null);
  if (!sound) return false;

  return Array.from({ length: sound.numberOfChannels }, (_, at) => sound.getChannelData(at)).every(
    (channel) => channel.every((level) => Math.abs(level) < QUIET),
  );
}

export function toWav(pieces: Int16Array[]): Blob {
  const data = pieces.map((piece) => toFrame(piece).subarray(1));
  const size = data.reduce((sum, piece) => sum + piece.length, 0);
  const number = (value: number, bytes: number) =>
    Uint8Array.from({ length: bytes }, (_, at) => value >>> (8 * at));
  const [encoding, channels, sampleBytes] = [1, 1, 2];

  // prettier-ignore
  return new Blob([
    "RIFF", number(36 + size, 4), "WAVE",
    "fmt ", number(16, 4), number(encoding, 2), number(channels, 2), number(INPUT_RATE, 4),
    number(INPUT_RATE * sampleBytes, 4), number(sampleBytes, 2), number(8 * sampleBytes, 2),
    "data", number(size, 4), ...data,
  ], { type: "audio/wav" });
}
