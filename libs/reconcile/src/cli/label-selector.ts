import type { LabelSelector } from '../kinds/selector.ts';

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

const PRESENCE = /^(!?)\s*([\w./-]+)$/;
const EQUALITY = /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/;
const SET = /^([\w./-]+)\s+(in|notin)\s*\(([\w.,\s-]*)\)$/;

/** A flag's `parse` for a label selector as kubectl spells it, such as `app=shop,tier notin (test,dev),!old`. */
export function labelSelector(text: string): LabelSelector {
  if (text.trim() === '') return {};
  const terms = text.split(/,(?![^(]*\))/);
  return { matchExpressions: terms.map((term) => requirementOf(term.trim())) };
}

function requirementOf(term: string): Requirement {
  const [, negated, present] = PRESENCE.exec(term) ?? [];
  if (present) return { key: present, operator: negated ? 'DoesNotExist' : 'Exists' };
  const [, key, relation = '', values = ''] = EQUALITY.exec(term) ?? SET.exec(term) ?? [];
  if (!key) throw new RangeError(`Expected a label selector, such as app=shop, in place of "${term}".`);
  const operator = ['!=', 'notin'].includes(relation) ? 'NotIn' : 'In';
  return { key, operator, values: values.split(',').map((value) => value.trim()) };
}
