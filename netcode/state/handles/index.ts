import { assertFits } from '../../schema/codecs/codec.js';
import type { HandleMaker } from './cell.js';
import { listHandle } from './list.js';
import { MapHandle } from './map.js';
import { structHandle } from './struct.js';
import { VectorHandle } from './vector.js';

export const handleOf: HandleMaker = (cell, { parts, members, items, entries }, path) => {
  if (parts) return new VectorHandle(cell, parts, path);
  if (members) return structHandle(cell, members, path, handleOf);
  if (entries) return MapHandle.of(cell, entries, path, handleOf);
  if (!items) return cell.get();
  return listHandle(cell, {
    handleOf: (item) => handleOf(item, items.item, `${path}[]`),
    toStored: (item, index) => items.item.accept(item, `${path}[${index}]`),
    checkLength: (length) => assertFits(path, length, items.maxLength),
  });
};
