#!/usr/bin/env node
// Starts the program for this machine, or says how to run it in a container. Debian 11 has Node 12,
// so this uses no later syntax.
// @ts-check
'use strict';
const { spawn } = require('child_process');
const { existsSync } = require('fs');
const { constants } = require('os');
const { join } = require('path');

const COULD_NOT_JUDGE = 3;
/** @type {NodeJS.Signals[]} */
const FORWARDED = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'];
/** @type {Record<string, string>} */
const MACHINES = { x64: 'x86_64', arm64: 'aarch64' };

const machine = MACHINES[process.arch] || process.arch;
const program = join(__dirname, `linux-${machine}`, 'libexec', 'permatrix', 'permatrix');
const words = process.argv.slice(2);

/** @type {(word: string) => string} For PowerShell on Windows, and for a POSIX shell elsewhere. */
const quote = (word) => {
  if (/^[\w/-][\w/:=@.+-]*$/.test(word)) return word;
  return `'${process.platform === 'win32' ? word.replace(/['\u2018-\u201b]/g, '$&$&') : word.replace(/'/g, "'\\''")}'`;
};

/** @type {(cause: string) => void} */
const offerContainer = (cause) => {
  const run = ['docker', 'run', '--rm', '--init', '--volume', `${process.cwd()}:/project`, '--workdir', '/project',
    '--volume', 'permatrix-cache:/root/.cache'];
  // An emulated processor has no seccomp, so another machine's program would not do.
  const [advice, ...image] = existsSync(program)
    ? ['Run this package in a container:',
      '--volume', `${__dirname}:/opt/permatrix:ro`, 'node:22', 'node', '/opt/permatrix/permatrix.js']
    : [`This package has no program for ${machine}. In permatrix's source, build an image with\n\n` +
      '    docker build --file Containerfile --tag localhost/permatrix .\n\nand then run it here:', 'localhost/permatrix'];
  console.error(`permatrix: ${cause} ${advice}\n\n    ${[...run, ...image, ...words].map(quote).join(' ')}\n\n` +
    'The container sees only this folder, and has no agent until you name one, as with --target claude-code@latest.');
  process.exitCode = COULD_NOT_JUDGE;
};

/** @type {() => void} */
const start = () => {
  const child = spawn(program, words, { stdio: 'inherit' });
  for (const signal of FORWARDED) process.on(signal, () => child.kill(signal));
  child.on('error', (error) => offerContainer(`It needs Linux with glibc, and cannot start here (${error.message}).`));
  child.on('exit', (status, signal) => {
    process.exitCode = signal ? 128 + constants.signals[signal] : Number(status);
  });
};

if (process.platform === 'linux') start();
else offerContainer('It runs only on Linux.');
