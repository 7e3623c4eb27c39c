import { type Catalogue, HARMLESS, NAMES, valuesMatch } from '../entry.js';

export const DISKS: Catalogue = {
  'df lsblk': HARMLESS,
  findmnt: {
    options: `-AabcDefiJklmnPrRsuUvx -MoOStT= --fstab --df --json --list --noheadings --output= --types= --target= --source=
      --real --verify --verbose`,
    operands: 'names',
  },
  mount: { options: '-l -t=' },
  blkid: { options: '-lp -LostU=', operands: 'names' },
  swapon: { options: '-s --show --summary --noheadings --bytes --raw', needs: '--show -s --summary' },
  losetup: { options: '-alJn --all --list --json' },
  fdisk: { options: '-l --list', needs: '-l --list', operands: 'names' },
  'lvs vgs pvs': {
    options: '-av -oO= --all --noheadings --units= --options= --reportformat= --segments',
    operands: 'names',
  },
  'lvdisplay vgdisplay pvdisplay': { options: '-v --units=', operands: 'names' },
  mdadm: {
    options: '-DEQ --detail --examine --query --scan --brief',
    needs: '--detail --examine -D -E -Q --query',
    operands: 'names',
  },
  // After a comma, `-l` takes settings for the drive, as in `-l scterc,70,70`.
  smartctl: {
    options: '-aAcHijx -dl= --all --xall --health --info --attributes --scan --json',
    operands: 'names',
    check: (given) => valuesMatch(given, '-l', /^\w+$/),
  },
  nvme: { commands: { list: {}, 'smart-log error-log id-ctrl': NAMES } },
  tune2fs: { options: '-l', needs: '-l', operands: 'names' },
  dumpe2fs: { options: '-h', operands: 'names' },
  xfs_info: NAMES,
  quota: { options: '-gsuv', operands: 'names' },
  repquota: { options: '-agsuv', operands: 'names' },
  zpool: { commands: { 'status list iostat get': { options: '-HLpPvx -o=', operands: 'names' } } },
  zfs: { commands: { 'list get': { options: '-Hpr -dosSt=', operands: 'names' } } },
  btrfs: {
    commands: {
      'filesystem fi': { commands: { 'show df usage': { options: '-hT', operands: 'names' } } },
      subvolume: { commands: { 'list show': NAMES } },
      device: { commands: { 'stats usage': NAMES } },
      'scrub balance': { commands: { status: NAMES } },
    },
  },
  nfsstat: { options: '-234cmnrs' },
};
