import { expect, test } from 'vitest';
import { PROGRAMS } from '../../../server/policy/reads/catalogue/index.ts';
import { lines } from '../ssh-action.ts';
import { expectEffects, why } from './expect-effects.ts';
import { READS, WRITES } from './runbook-lines.ts';

test('the catalogue covers what runbooks read, and none of what they write', () => {
  expect(PROGRAMS.size).toBeGreaterThan(120);
  // What xargs adds may be an option.
  expect(READS.filter((line) => why(line))).toEqual([expect.stringContaining('xargs -0 du')]);
  expect(WRITES.filter((line) => !why(line))).toEqual([]);
});

test('in PowerShell, a read and the write that looks like it', () =>
  expectEffects(
    lines`
        Get-Service -Name W3SVC | Format-List
        get-process | Sort-Object CPU -Descending | Select-Object -First 5 Name,CPU
        Get-Service | Where-Object { $_.Status -eq 'Stopped' -and $_.Name -like 'sql*' } | ft -AutoSize
        Get-Content C:\logs\app.log -Tail 50 | Select-String 'error'
        Get-ChildItem C:\inetpub -Recurse -Filter *.log | Measure-Object Length -Sum
        Get-WinEvent -LogName System -MaxEvents 20 2>$null
        Get-CimInstance Win32_LogicalDisk
        ipconfig /all
      `,
    lines`
        Get-Service x | Stop-Service
        Get-Process | Where-Object { $_.Kill() }
        Get-Process | Where-Object { Stop-Process -Name x }
        Get-Process | Where-Object { $_.Name -eq "$(calc)" }
        Get-Process | ForEach-Object Kill
        Get-Process | Select-Object @{e={calc}}
        Get-Process > out.txt
        Get-Date (calc)
        Get-Service -ComputerName other
        Get-Service -Comp other
        Get-ChildItem \\other\share
        Get-ChildItem C:\,\\other\share
        Get-ChildItem env:
        Get-Content C:\app\.ENV
        Get-Content C:\app\.env.
        Get-Content C:\app\ENV~1
        Get-Content ~\.ssh\id_rsa
        Get-ChildItem C:\app | Select-String key
        echo .env | Get-Content
        Get-CimInstance Win32_Product
        Write-Output $env:TOKEN
        ipconfig /release
        tasklist /s other
        sc query x
        sort /o x y
      `,
    { os: 'windows', shell: 'powershell' },
  ));

test('in PowerShell, what a read must not reach by a side door', () =>
  expectEffects(
    lines`
        Get-Process | Select-Object Name,CPU | ConvertTo-Json
        Get-ScheduledTask | Get-ScheduledTaskInfo
        Get-WmiObject -Class Win32_Service
      `,
    lines`
        Get-Process | Select-Object -ExpandProperty StartInfo
        Get-Process | ConvertTo-Json
        Get-WmiObject win32_service -Class Win32_Product
        Get-Item HKCU:/Environment
        Get-Content C:.env
        Get-Content hosts.json | ConvertFrom-Json | Get-HotFix
      `,
    { os: 'windows', shell: 'powershell' },
  ));

test('cwd counts as a cd, and a line for cmd must be a read in both shells', () => {
  expect(why('cat shadow', { cwd: '/etc' })).toMatch(/may hold secrets/);
  expect(why('cat shadow', { cwd: '/srv' })).toBeUndefined();
  expectEffects(['dir C:\\logs', 'tasklist | findstr /i nginx'], ["echo 'a & del x'", 'type %KEY%'], { os: 'windows' });
});

test.each([
  ['sed -ni p f', '`-i` is not known to only read'],
  ['ls | sudo tee f', 'it writes the file'],
  ['git -C /srv stash drop', '`git stash drop` is not known to only read'],
  ['uniq a b', '`uniq` is not known to only read with `a b`'],
  ['curl -s https://example.com', '`curl` is not known to only read'],
  ['crontab', '`crontab` is a read only with `-l`'],
  ['df > /tmp/x', 'it redirects to `/tmp/x`'],
  ['cat .env', '`.env` may hold secrets'],
  ['kubectl get pods --token=abc123', '`--token` is not known to only read'],
])('%s is a write because %s', (line, reason) => expect(why(line)).toBe(reason));

test('a line too large to judge is a write, and long hostile words are judged', () => {
  expect(why('ls;'.repeat(3_000))).toMatch(/more than 2,000 commands/);
  expect(why(`cd a; cd b; for f in ${'a '.repeat(24)}; do cat $f ${'a/b '.repeat(15_000)}; done`)).toMatch(
    /too many words/,
  );
  expect(why(`cat ${'/var/log/app.log '.repeat(1_000)}`)).toBeUndefined();
  for (const unit of ['[', '[a', '\\', '/', './', '(', 'a*', '%', ' ', '[[:a:]', '$(date ']) {
    for (const start of ["sed 's/", "awk '/", "cat '", "printf '", "lsof '"]) {
      expect(why(`${start}${unit.repeat(8_000)}' > x`)).toBeDefined();
    }
  }
});
