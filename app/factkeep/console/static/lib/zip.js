// Packs files into a zip archive, uncompressed, which is how a folder is sent.

const CRC = Uint32Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; bit++) byte = byte & 1 ? 0xedb88320 ^ (byte >>> 1) : byte >>> 1;
  return byte;
});
const UTF8_NAMES = 0x800;
const FIRST_DAY = 0x21;

function checksum(bytes) {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) crc = CRC[(crc ^ bytes[at]) & 0xff] ^ (crc >>> 8);
  return ~crc;
}

const shorts = (...values) => Uint8Array.from(values.flatMap((value) => [value, value >>> 8]));
const long = (value) => [value & 0xffff, value >>> 16];

/** `files` are pairs of a path and its bytes. */
export function zip(files) {
  const [parts, index] = [[], []];
  let [offset, indexSize] = [0, 0];
  for (const [path, bytes] of files) {
    const name = new TextEncoder().encode(path);
    const sizes = [...long(checksum(bytes)), ...long(bytes.length), ...long(bytes.length)];
    const fields = [20, UTF8_NAMES, 0, 0, FIRST_DAY, ...sizes, name.length, 0];
    parts.push(shorts(...long(0x04034b50), ...fields), name, bytes);
    index.push(shorts(...long(0x02014b50), 20, ...fields, 0, 0, 0, ...long(0), ...long(offset)), name);
    offset += 30 + name.length + bytes.length;
    indexSize += 46 + name.length;
  }
  const end = shorts(...long(0x06054b50), 0, 0, files.length, files.length, ...long(indexSize), ...long(offset), 0);
  return new Blob([...parts, ...index, end]);
}
