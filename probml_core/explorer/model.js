// A saved model of numbers, categories and dates. docs/model-file.md has the formulas.

const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (a, b) => sum(a.map((value, at) => value * b[at]));
const times = (matrix, vector) => matrix.map((row) => dot(row, vector));
const clip = (value, low, high) => Math.min(Math.max(value, low), high);
const squaredGap = (a, b) => sum(a.map((value, at) => (value - b[at]) ** 2));
// The rows of a matrix, added up with these weights. A row of one number may stand without its list.
const mix = (weights, matrix) => [matrix[0]].flat().map((_, k) => sum(weights.map((weight, at) => weight * [matrix[at]].flat()[k])));
// Below its matrix, a map may have a row for each of the last features, with an entry of the diagonal.
const mapped = (matrix, diagonal = [], vector) => [...times(matrix, vector), ...diagonal.map((each, at) => each * vector.at(at - diagonal.length))];
const plus = (...vectors) => vectors[0].map((_, at) => sum(vectors.map((vector) => vector[at])));

const DAY = 86400;
const circle = (turns) => [Math.cos(2 * Math.PI * turns), Math.sin(2 * Math.PI * turns)];
const modulo = (value, size) => ((value % size) + size) % size;
const indicators = (place, length) => Array.from({ length }, (_, at) => +(at === place));

// Each gives the encoded columns, whether it had to do without a value, and whether training had no such number.
const ENCODERS = {
  number({ median, missing, limits }, value) {
    if (value === null || missing.includes(value)) return { x: [median], isBlank: true };
    return { x: [value], isOutside: limits && (value < limits[0] || value > limits[1]) };
  },
  category({ levels }, value) {
    const place = levels.indexOf(levels.includes(value ?? "") ? (value ?? "") : "(Other)");
    return { x: indicators(place, levels.length), isBlank: !value && !levels.includes("") };
  },
  date({ facets, first, last, usual }, value) {
    const time = new Date(`${value}${value?.includes("T") ? "" : "T00:00"}Z`);
    if (Number.isNaN(+time)) return { x: usual, isBlank: true };
    const [seconds, weekday] = [time / 1000, (time.getUTCDay() + 6) % 7];
    const season = [...circle((seconds - 14 * DAY) / (365.2425 * DAY)), ...indicators(time.getUTCMonth(), 12)];
    const columns = {
      season: season.map((each) => 0.7 * each),
      weekday: [1.5 * (weekday >= 5), ...circle(weekday / 7).map((each) => 0.75 * each)],
      "time of day": circle(modulo(seconds, DAY) / DAY),
      trend: [Math.sqrt(12) * ((clip(seconds, first, last) - first) / (last - first || 1) - 0.5)],
    };
    return { x: facets.flatMap((facet) => columns[facet]) };
  },
};

function applyModel({ blocks, metric, predicts, kernel, envelope }, values) {
  const parts = blocks.map((block) => ENCODERS[block.kind](block, values[block.name] ?? null));
  const x = parts.flatMap((part) => part.x);
  const named = (mark) => blocks.filter((_, at) => parts[at][mark]).map((block) => block.name);
  const [blank, outside] = [named("isBlank"), named("isOutside")];
  const features = metric.anchors ? profileFeatures(metric, x) : x;
  const predicted = !predicts ? null : kernel ? kernelPrediction(kernel, x) : profilePrediction(metric, features);
  const isUnusual = Boolean(envelope) && (outside.length > 0 || blank.length / blocks.length > envelope.mostBlank || isDistant(envelope, x));
  return { place: mapped(metric.components, metric.components_diagonal, features), predicted, blank, outside, isUnusual };
}

function kernelPrediction({ space, space_diagonal: diagonal, landmarks, weights, bandwidth: [bandwidth], intercept, slopes, floor: [floor] }, x) {
  const lengths = landmarks.map((landmark) => Math.hypot(...mapped(space, diagonal, x.map((value, at) => value - landmark[at]))));
  const sums = plus(intercept, mix(lengths.map((length) => Math.exp(-length / Math.sqrt(bandwidth))), weights));
  if (!slopes) return asProbabilities(sums, floor);
  const logits = plus(sums, mix(x, slopes));
  if (logits.length === 1) return asProbabilities([1 / (1 + Math.exp(-logits[0]))], floor);
  const odds = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
  return asProbabilities(odds.map((each) => each / sum(odds)), floor);
}

function profilePrediction({ intercept, floor: [floor] }, features) {
  return asProbabilities(features.slice(0, intercept.length), floor);
}

function asProbabilities(scores, floor) {
  if (scores.length === 1) return [clip(scores[0], floor, 1 - floor)];
  const positive = scores.map((score) => Math.max(score, floor || 1e-12));
  return positive.map((score) => score / sum(positive));
}

const KNOTS = Array.from({ length: 13 }, (_, at) => -4.2 + 0.7 * at);
const bumps = (value) => KNOTS.map((knot) => (0.98 / Math.PI) ** 0.25 * Math.exp(-Math.min(36, (value - knot) ** 2)));
const anchorBumps = new WeakMap();

function profileFeatures(arrays, x) {
  const { centre, per_unit: perUnit, column_weights: weights, amplitudes, anchors, straight } = arrays;
  const profile = x.map((value, at) => Math.asinh((value - centre[at]) * perUnit[at]));
  if (!anchorBumps.has(anchors)) anchorBumps.set(anchors, anchors.map((anchor) => anchor.map((value, at) => straight?.[at] ? null : bumps(value))));
  const own = profile.map(bumps);
  const likeness = anchors.map((anchor, place) => {
    const theirs = anchorBumps.get(anchors)[place];
    let [square, flat] = [0, 0];
    profile.forEach((value, at) => {
      square += 3 * weights[at] * (value - anchor[at]) ** 2;
      flat += weights[at] * (amplitudes[1] * value * anchor[at] + (theirs[at] ? amplitudes[2] * dot(own[at], theirs[at]) : 0));
    });
    return amplitudes[0] * (1 + Math.sqrt(square)) * Math.exp(-Math.sqrt(square)) + flat;
  });
  const parts = [arrays.intercept, mix(likeness, arrays.coefficients), ...(arrays.take ? [borrowed(arrays, x)] : [])];
  return [...plus(...parts).map((score) => clip(score, 0, 1)), ...profile];
}

function borrowed(arrays, x) {
  const inside = Object.entries(arrays).filter(([name]) => name.startsWith("source/"));
  const source = Object.fromEntries(inside.map(([name, values]) => [name.slice("source/".length), values]));
  const given = plus(arrays.fill, mix(x, arrays.take));
  const predicted = source.anchors ? profilePrediction(source, profileFeatures(source, given)) : kernelPrediction(source, given);
  return mix(predicted, arrays.borrowed);
}

function isDistant(envelope, x) {
  const { landmarks, perUnit, mostDistant } = envelope;
  envelope.centre ??= x.map((_, at) => sum(landmarks.map((landmark) => landmark[at])) / landmarks.length);
  const standardised = (row) => row.map((value, at) => Math.asinh((value - envelope.centre[at]) * perUnit[at]));
  envelope.points ??= landmarks.map(standardised);
  const own = standardised(x);
  return envelope.points.every((point) => squaredGap(own, point) > mostDistant + 1e-9);
}

// As in model/nearest.py: gaps that differ only by rounding tie.
const TIE = 1e-13;

// The rows of `places` that are nearest to a place, with their distances. Ties go to the earlier row.
function nearestRows(places, place, count) {
  const [found, length] = [[], Math.hypot(...place)];
  for (let row = 0; row * place.length < places.length; row++) {
    let distance = 0;
    for (let at = 0; at < place.length; at++) distance += (places[row * place.length + at] - place[at]) ** 2;
    if (found.length === count && distance >= found.at(-1).distance) continue;
    const gap = Math.sqrt(distance);
    const ahead = found.filter((other) => Math.sqrt(other.distance) <= gap + TIE * (length + gap));
    found.splice(ahead.length, 0, { row, distance });
    found.splice(count);
  }
  return found;
}
