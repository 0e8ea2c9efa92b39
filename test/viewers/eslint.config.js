// Run from the repository's root, since the report's script lies outside this folder.
import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { rules: { 'max-len': ['error', 100] } },
  { files: ['profiling/src/formats/html/**'], languageOptions: { globals: globals.browser } },
  // The browser tests hand functions to the page.
  {
    files: ['test/viewers/**'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
