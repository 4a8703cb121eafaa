// Reads what wasm/firstscreen.go writes.
import { fromBase64, inflate } from "./base64.js";
import { embedded, whole } from "./carried.js";
import { rememberSpellings } from "./format.js";

const ARRAYS = { int32: Int32Array, float32: Float32Array, float64: Float64Array };

/** @param {string} _ @param {{arrayOf?: keyof ARRAYS, bytes: string}} value */
const revive = (_, value) => (value.arrayOf ? new ARRAYS[value.arrayOf](fromBase64(value.bytes).buffer) : value);

/** Returns null if the exporter left these answers to the program. */
export async function firstScreen() {
  const text = embedded(await whole("#first-screen"));
  if (text === "") return null;
  /** @type {{info: Summary, trends: {feature: number, trend: Trend, spelled: Parameters<typeof rememberSpellings>[0]}[]}} */
  const { info, trends } = JSON.parse(new TextDecoder().decode(await inflate(fromBase64(text))), revive);
  rememberSpellings(trends.flatMap(({ spelled }) => spelled));
  return { info, trends: new Map(trends.map(({ feature, trend }) => [feature, trend])) };
}
