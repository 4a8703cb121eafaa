// Carries rows from one model's features to another's.

/**
 * Matches features by name, or by position if either model has no names, and categories by name.
 * What has no match is missing.
 * @param {Summary} from
 * @param {Summary} to
 */
export function matchFeatures(from, to) {
  const positions = new Map(from.features.map((feature, i) => [feature.name, i]));
  const sources = to.features.map((feature, i) => {
    const source = from.named && to.named ? (positions.get(feature.name) ?? -1) : i;
    const sameKind = from.features[source]?.categories.length > 0 === feature.categories.length > 0;
    return source >= 0 && source < from.features.length && sameKind ? source : -1;
  });
  const codes = to.features.map((feature) => new Map(feature.categories.map((category, code) => [category, code])));
  /** @param {Float32Array} rows */
  const translate = (rows) =>
    Float32Array.from({ length: (rows.length / from.features.length) * sources.length }, (_, at) => {
      const target = at % sources.length;
      const source = sources[target];
      if (source < 0) return NaN;
      const value = rows[Math.floor(at / sources.length) * from.features.length + source];
      return codes[target].size > 0 ? (codes[target].get(from.features[source].categories[value]) ?? NaN) : value;
    });
  return { sources, translate };
}

/**
 * The sample as another model reads it, or null if it lacks any of that model's features.
 * @param {Sample} sample
 * @param {Summary} from
 * @param {Summary} to
 * @returns {Sample | null}
 */
export function translateSample(sample, from, to) {
  const { sources, translate } = matchFeatures(from, to);
  if (sources.includes(-1) || from.named !== to.named) return null;
  return { ...sample, values: translate(sample.values), starts: new Float32Array(), labels: [] };
}
