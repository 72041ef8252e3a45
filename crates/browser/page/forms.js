// Recognises the usual fields of address, payment and login forms.

import { attribute, descendants, isShown } from "./dom.js";
import { inspectField } from "./fields.js";
import { keyFor } from "./identity.js";
import { hintsOf, nameOf } from "./names.js";
import { isDisabled, isTextField, roleOf } from "./roles.js";

/**
 * Each purpose's `autocomplete` token and the words that suggest it. A field takes the first
 * purpose that fits, so the specific ones come before the general.
 * @type {Record<string, [string, RegExp]>}
 */
const PURPOSES = {
  totp: ["one-time-code", /\b(t?otp|2fa|mfa|one.time|(verification|authentication) code)\b/],
  new_password: [
    "new-password",
    /\b(new|confirm|repeat|create|choose)\b.*password|password confirm/,
  ],
  current_password: ["current-password", /pass(word|wd|code)/],
  cc_cvv: ["cc-csc", /\b(cv[vc]2?|csc|security code)\b/],
  cc_name: ["cc-name", /name on (the )?card|card ?holder|\bcc name/],
  cc_exp_month: ["cc-exp-month", /\bexp\w* month|^(month|mm)$/],
  cc_exp_year: ["cc-exp-year", /\bexp\w* year|^(year|yy(yy)?)$/],
  cc_exp: ["cc-exp", /\bexp(ir\w+)?\b|mm ?\/ ?yy/],
  cc_number: ["cc-number", /\b(card|cc) ?(number|no|num)\b|credit card/],
  username: ["username", /user ?(name|id)|\blogin\b/],
  email: ["email", /e-?mail/],
  phone: ["tel", /phone|mobile|\btel\b/],
  company: ["organization", /company|organi[sz]ation|business/],
  first_name: ["given-name", /(first|given|fore) ?name|\bfname/],
  middle_name: ["additional-name", /middle/],
  last_name: ["family-name", /(last|family|sur) ?name|\blname/],
  title: ["honorific-prefix", /^title\b|salutation|honorific/],
  postal_code: ["postal-code", /\bzip|post(al)? ?code/],
  city: ["address-level2", /\b(city|town|locality)\b/],
  country: ["country", /country/],
  state: ["address-level1", /\b(state|province|region|county)\b/],
  address3: ["address-line3", /(address|line) ?3/],
  address2: ["address-line2", /(address|line) ?2|\b(apartment|apt|suite)\b/],
  address1: ["address-line1", /address|street/],
  full_name: ["name", /\bname\b/],
};

/** @param {Element} field */
export function purposeOf(field) {
  const purposes = Object.entries(PURPOSES);
  const tokens = attribute(field, "autocomplete").split(" ");
  const declared = purposes.find(([, [token]]) => tokens.includes(token));
  const suggested = (/** @type {string} */ text) =>
    purposes.find(([, [, words]]) => words.test(text.toLowerCase()));
  const role = roleOf(field);
  return (declared ?? suggested(nameOf(field, role)) ?? suggested(hintsOf(field, role)))?.[0];
}

/** The recognised fields, in document order. */
export function formFields() {
  return descendants(document)
    .filter(
      (each) =>
        (isTextField(each) || each instanceof HTMLSelectElement) &&
        isShown(each) &&
        !isDisabled(each),
    )
    .filter(purposeOf)
    .map((field) => inspectField(keyFor(field), false));
}
