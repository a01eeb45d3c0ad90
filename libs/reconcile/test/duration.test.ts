import { expect, test } from '@jest/globals';
import { durationFlag, durationText } from '@stowage/reconcile';
import fc from 'fast-check';

const flag = durationFlag({ description: 'how long', default: '12h', least: '100ms', most: '720h' });
const parse = (text: string) => flag.parse!(text, flag.default);

test.each(['5400', '5400s', '90m', ' 1H30m ', '1.5h', '0.0625d', '1h29m60s', '5400000ms'])(
  '"%s" is 5,400 seconds',
  (text) => {
    expect(parse(text)).toBe(5400);
  },
);

test.each(['', '0', '99ms', '721h', '1h30', '-1h', '31d', '1..5', 'h', '1h 30m', 'soon'])(
  '"%s" is refused',
  (text) => {
    expect(() => parse(text)).toThrow('from 100ms to 720h');
  },
);

test('a flag cannot be defined with limits that are no durations', () => {
  expect(() => durationFlag({ description: '', default: '1h', least: '1s', most: '30y' })).toThrow('30y');
});

test('a duration is written as it is read', () => {
  expect([flag.default, 5400, 61.5].map(durationText)).toEqual(['12h', '1h30m', '1m1.5s']);
  const seconds = fc.integer({ min: 100, max: 720 * 3_600_000 }).map((ms) => ms / 1000);
  fc.assert(
    fc.property(seconds, (amount) => parse(durationText(amount)) === amount),
    { seed: 1 },
  );
});
