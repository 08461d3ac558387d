// Between bytes and what a person types or reads. The rules are those of redis-cli.

export const toBytes = (arg) => (arg instanceof Uint8Array ? arg : new TextEncoder().encode(String(arg)));
export const toText = (bytes) => new TextDecoder().decode(bytes);

const escapes = { '"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\x07": "\\a", "\b": "\\b" };
const unescapes = { n: "\n", r: "\r", t: "\t", a: "\x07", b: "\b" };
const plain = /^(?:[ -~、。〈-】！-～]|(?=\p{L})(?![\u115f\u1160\u3164\uffa0])[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Latn}\p{sc=Grek}\p{sc=Cyrl}])$/u;

// quote leaves only the letters and marks that can neither hide, combine nor turn a line round.
export function quote(bytes) {
  let text = "";
  for (let i = 0; i < bytes.length; ) {
    const first = bytes[i];
    const size = first < 0xc0 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    const letter = size === 1 && first < 0x80 ? String.fromCharCode(first) : toText(bytes.subarray(i, i + size));
    const shown = escapes[letter] ?? (plain.test(letter) && toBytes(letter).length === size ? letter : null);
    text += shown ?? `\\x${first.toString(16).padStart(2, "0")}`;
    i += shown === null ? 1 : size;
  }
  return `"${text}"`;
}

// bare takes the quotes off a string that needs none.
export const bare = (quoted) => /^"([^\s"'\\]+)"$/.exec(quoted)?.[1] ?? quoted;

export const asTyped = (arg) => bare(quote(toBytes(arg)));

// split cuts a line into arguments. Only the spaces of ASCII part them. It returns null if a quote is left open.
export function split(line) {
  const word = /([^ \t-\r"']*)(?:"((?:\\.|[^"\\])*)"|'((?:\\'|\\(?!')|[^'\\])*)')?(?:[ \t-\r]+|$)/suy;
  const args = [];
  for (line = line.replace(/^[ \t-\r]+/, ""); word.lastIndex < line.length; ) {
    const [, start, double = "", single = ""] = word.exec(line) ?? [];
    if (start === undefined) return null;
    const pieces = [start, single.replaceAll("\\'", "'")];
    for (const [piece, hex, escaped] of double.matchAll(/\\x([0-9a-fA-F]{2})|\\(.)|[^\\]+/gsu)) {
      pieces.push(hex ? Uint8Array.of(parseInt(hex, 16)) : escaped ? (unescapes[escaped] ?? escaped) : piece);
    }
    args.push(join(pieces));
  }
  return args;
}

export function join(pieces) {
  const parts = pieces.map(toBytes);
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

export const number = (n) => Number(n).toLocaleString("en-US", { maximumFractionDigits: n < 100 ? 1 : 0 });

export function size(bytes) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${number(bytes / 1024 ** unit)} ${["B", "KiB", "MiB", "GiB", "TiB"][unit]}`;
}
