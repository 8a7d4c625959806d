import { crc32, deflateRawSync } from "node:zlib";

const numbers = (...values) => Buffer.from(Uint32Array.from(values).buffer);

/** A zip of these parts. `statedSizes` gives a part another size than it has. */
export function zipOf(parts, statedSizes = {}) {
  const [files, directory] = [[], []];
  let offset = 0;
  for (const [name, content] of Object.entries(parts)) {
    const bytes = Buffer.from(content);
    const packed = deflateRawSync(bytes, { level: 1 });
    const sizes = numbers(0, crc32(bytes), packed.length, statedSizes[name] ?? bytes.length, name.length);
    const header = Buffer.concat([Buffer.of(20, 0, 0, 0, 8, 0), sizes]);
    files.push(Buffer.concat([numbers(0x04034b50), header, Buffer.from(name), packed]));
    directory.push(numbers(0x02014b50), Buffer.of(20, 0), header, Buffer.alloc(10), numbers(offset), Buffer.from(name));
    offset += files.at(-1).length;
  }
  const listing = Buffer.concat(directory);
  const end = numbers(0x06054b50, 0, files.length * 0x10001, listing.length, offset);
  return Buffer.concat([...files, listing, end, Buffer.alloc(2)]);
}

export function relations(targets) {
  const list = Object.entries(targets).map(
    ([type, target]) => `<Relationship Id="${type}" Type="http://schemas.example/${type}" Target="${target}"/>`,
  );
  return `<Relationships>${list.join("")}</Relationships>`;
}
