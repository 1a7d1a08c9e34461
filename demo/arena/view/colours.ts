/** The arena's palette. */

export const COLOURS = {
  void: '#0b0f17',
  floor: '#111827',
  light: '#1d2a44',
  grid: '#ffffff09',
  wall: '#46587f',
  wallSide: '#252f4a',
  gem: '#5eead4',
  jewel: '#ffd43b',
  boost: '#c4a7ff',
  danger: '#ff6b6b',
  white: '#ffffff',
} as const;

const SEATS = [
  '#4cc9f0',
  '#ff8c61',
  '#a3e635',
  '#f783ac',
  '#8b9cff',
  '#e9ecef',
  '#e599f7',
  '#d9b38c',
];

export const colourOf = (row: { readonly seat: number } | null | undefined): string =>
  SEATS[row?.seat ?? 0] as string;
