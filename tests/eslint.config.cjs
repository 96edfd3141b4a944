const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', { code: 100, ignoreRegExpLiterals: true }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  { files: ['**/page.js'], languageOptions: { globals: globals.browser } },
];
