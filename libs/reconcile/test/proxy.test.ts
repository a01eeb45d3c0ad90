import { expect, test } from '@jest/globals';
import { proxyFor } from '../src/client/proxy.ts';

test.each([
  ['example.org', 'example.org', true],
  ['example.org', 'api.example.org', true],
  ['example.org', 'badexample.org', false],
  ['.example.org', 'example.org', false],
  ['.example.org', 'api.example.org', true],
  ['*.example.org', 'api.example.org', true],
  ['a.org, EXAMPLE.org ,', 'Example.ORG', true],
  ['example.org:443', 'example.org', true],
  ['example.org:443', 'example.org:6443', false],
  ['192.0.2.0/24', '192.0.2.7:6443', true],
  ['192.0.2.0/24', 'example.org', false],
  ['192.0.2.0/99', '192.0.2.7', false],
  ['2001:db8::/32', '[2001:db8::1]', true],
  ['2001:DB8:0::1', '[2001:db8::1]:6443', true],
  ['[2001:db8::1]:6443', '[2001:db8::1]:6443', true],
  ['', 'localhost', true],
  ['', '[::1]', true],
  ['', 'example.org', false],
])('with NO_PROXY=%s, %s is reached directly: %s', (NO_PROXY, host, isDirect) => {
  const proxy = proxyFor(new URL(`https://${host}`), undefined, {
    HTTPS_PROXY: 'proxy.example.org',
    NO_PROXY,
  });
  expect(proxy?.href).toBe(isDirect ? undefined : 'http://proxy.example.org/');
});
