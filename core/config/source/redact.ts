// Spotting secrets. What is surely one is an error; what merely might be is still hidden from every message.

export const HIDDEN = "[hidden]";

const KNOWN_FORMS = [
  /\b(?:sk|pk|xai|pplx|glpat|xox[abeprs]|xapp)-(?=[\w-]{0,200}(?:[A-Z0-9]|[a-z]{16}))[\w-]{16,}/,
  /\b(?:gh[opsur]|github_pat|gsk|whsec|[sr]k_(?:live|test)|shp(?:at|ss)|lin_(?:api|wh))_[\w+/=]{16,}/,
  /\b(?:npm|hf)_[A-Za-z0-9]{30,}/,
  /(?<!\d)\d{6,12}:AA[\w-]{30,}/,
  /\bAIza[\w-]{30,}/,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]+/,
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*/,
  /(?<=hooks\.slack\.com\/services\/)[\w/]{20,}/,
];
const SECRET = new RegExp(KNOWN_FORMS.map((form) => form.source).join("|"), "g");
const URL_USER = /(?<=:\/\/)[^\s/@]{1,300}(?=@)/g;
const WORD = /[\w+=-]{20,}/g;
const SECRET_NAME = /(?:key|token|secret|password|passwd|authorization|credentials?)$/i;
/** A key that suggests a secret, and its value unless that is a block or a variable's name. */
const SECRET_VALUE =
  /((?:(?<!host)key|token|secret|password|passwd|authorization|ref|value|(?:key|secret|token|url)Env)["']?\s{0,9}[:=])(\s*)(\S.*)/gi;
const HARMLESS_VALUE = /^(?:[{[]|["']?[A-Z][A-Z0-9]*_[A-Z0-9_]*["']?\s*(?:[,}\]]|#|$))/;

/** The offsets of all that is surely a secret. */
export function findSecrets(text: string): number[] {
  return Array.from(text.matchAll(SECRET), (match) => match.index);
}

/** Whether it has a long run of letters mixed with digits, as generated secrets do and names do not. */
export function looksRandom(text: string): boolean {
  return (text.match(/[A-Za-z0-9]{16,}/g) ?? []).some((run) => (run.match(/[A-Za-z]\d|\d[A-Za-z]/g) ?? []).length >= 3);
}

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** Names that hold a secret whatever their value looks like, since a person may have chosen it. */
const PASSWORD_NAME =
  /(?:pass(?:word|wd|phrase)|(?:^|[_-]|db|pg)(?:pass|pwd?)|secret|token|(?:api|access|private|secret|license)[_-]?key|authorization|credentials?)$/i;
const NAMED_VALUE = /([\w-]{1,64})["']?(?:\s*[=:]\s*|(?<=(?:^|\s)--?[\w-]{1,64})\s+)["']?(?=([^\s,;&"']+))/g;
/** A switch, a small number, another option, a file or the name of a variable. */
const NO_PASSWORD =
  /^(?:true|false|yes|no|none|on|off|\d{1,3}|--?[a-z][\w-]*|(?:~|\.{1,2})?\/\S*|\S+\.(?:json|pem|ya?ml|txt)|\$\{?\w+\}?|bearer|basic)$/i;
const PASSWORD_FORMS =
  /:\/\/[^\s/@:]*:(?!\$)[^\s/]+@|\b(?:bearer|basic) +(?!\$)[\w+/=.~-]{6,}|(?:^|\s)(?:-u|--user|--auth)[ =][^\s:]+:\S|:(?!\$)[^\s:@]{1,200}@(?:tcp|unix)\(/i;

export const PASSWORD_IN_SERVER =
  "An MCP server's command and variables must not hold a password or a key. Name its variable in the agent's `envFrom`, in the config, and the server finds it in its environment, except in an isolated public conversation.";

/** Whether a command line, or a list of `NAME=value`, gives a password or a key. */
export function givesPassword(text: string): boolean {
  const named = Array.from(text.matchAll(NAMED_VALUE));
  return (
    PASSWORD_FORMS.test(text) ||
    named.some(([, name = "", value = ""]) => PASSWORD_NAME.test(name) && !NO_PASSWORD.test(value))
  );
}

export function redact(text: string): string {
  return text
    .replace(SECRET, HIDDEN)
    .replace(URL_USER, HIDDEN)
    .replace(WORD, (word) => (looksRandom(word) ? HIDDEN : word));
}

export function redactLine(line: string): string {
  const hide = (text: string): string =>
    text.replace(SECRET_VALUE, (_all, key: string, gap: string, rest: string) =>
      HARMLESS_VALUE.test(rest) ? key + gap + hide(rest) : key + gap + HIDDEN,
    );
  return redact(hide(line));
}
