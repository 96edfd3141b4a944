// Prints line coverage by file and folder, and writes out each line that never ran:
// node report.mjs LINES.lcov UNCOVERED.txt
import fs from 'node:fs';
import path from 'node:path';

const PRODUCT = ['common', 'proxy', 'replay', 'supervisor'];

function readFiles(lcov) {
    return lcov
        .split('end_of_record')
        .filter((record) => record.includes('SF:'))
        .map((record) => {
            const counts = [...record.matchAll(/^DA:(\d+),(\d+)/gm)];
            return {
                name: path.relative('.', record.match(/^SF:(.*)/m)[1]),
                lines: counts.length,
                missed: counts.filter((count) => count[2] === '0').map((count) => Number(count[1])),
            };
        })
        .filter(({ name, lines }) => lines > 0 && PRODUCT.includes(name.split('/')[0]));
}

function printTable(title, files, groupOf) {
    const groups = new Map();
    for (const file of files) {
        const { lines, missed } = groups.get(groupOf(file.name)) ?? { lines: 0, missed: 0 };
        groups.set(groupOf(file.name), {
            lines: lines + file.lines,
            missed: missed + file.missed.length,
        });
    }
    const row = (name, ...cells) =>
        console.log(name.padEnd(40) + cells.map((cell) => `${cell}`.padStart(9)).join(''));
    row(`\n${title.padEnd(40)}`, 'lines', 'missed', 'run');
    for (const [name, { lines, missed }] of groups)
        row(name, lines, missed, `${(Math.floor(1000 * (1 - missed / lines)) / 10).toFixed(1)}%`);
}

function uncoveredLines({ name, missed }) {
    const source = fs.readFileSync(name, 'utf8').split('\n');
    return missed.map((line) => `${name}:${line}: ${source[line - 1]}\n`);
}

const [lcov, listing] = process.argv.slice(2);
const files = readFiles(fs.readFileSync(lcov, 'utf8'));
printTable('file', files, (name) => name);
printTable('folder', files, path.dirname);
printTable('part', files, (name) => name.split('/')[0]);
fs.writeFileSync(listing, files.flatMap(uncoveredLines).join(''));
console.log(`\nThe lines that never ran are in ${listing}.`);
