/** What a virtual machine boots: the user's kernel, and an initramfs of BusyBox, a few modules and a script. */
import { existsSync, readFileSync, realpathSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { zstdDecompressSync } from "node:zlib"
import type { Program } from "../../services/system/Processes.ts"

/** In the order in which they load. One that a kernel has no file for is built in, or not needed. */
const MODULES = [
  ...["_ring", "", "_pci_legacy_dev", "_pci_modern_dev", "_pci"].map((name) => `drivers/virtio/virtio${name}`),
  ...["drivers/char/virtio_console", "fs/netfs/netfs", "fs/fscache/fscache"],
  ...["net/9p/9pnet", "net/9p/9pnet_virtio", "fs/9p/9p"]
]

/** Where the guest finds `launcher`'s script in the shared file system. Its own /dev then covers it. */
export const LAUNCHER = "/dev/launcher"

/** The guest's last words on its console. Without them, the check has no result. */
export const ENDING = /rick: the check exited with (\d+)\s/

const INIT = `#!/busybox sh
set -e
/busybox mkdir -p /bin /dev /proc /host /shared
/busybox --install -s /bin
export PATH=/bin
mount -t devtmpfs dev /dev
mount -t proc proc /proc
# Kernels differ in which module needs which, so one that fails is tried again.
for module in /*.ko*; do insmod $module 2> /dev/null && rm $module || true; done
for module in /*.ko*; do [ ! -e $module ] || insmod $module; done
mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000,cache=loose host /host
cp /host${LAUNCHER} /launcher

# Temporary files stay in the guest, where they are fast and may be sockets. What was granted under /tmp is kept.
mount -o bind /host/tmp /shared
mount -t tmpfs tmp /host/tmp
for entry in /shared/* /shared/.[!.]*; do
  [ -e "$entry" ] || continue
  place=/host/tmp/\${entry#/shared/}
  if [ -d "$entry" ]; then mkdir "$place"; else touch "$place"; fi
  mount -o bind "$entry" "$place"
done

mkdir /dev/pts /dev/shm
mount -t devpts pts /dev/pts
mount -t tmpfs shm /dev/shm
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin; ln -s fd/1 /dev/stdout; ln -s fd/2 /dev/stderr
mount -o rbind /dev /host/dev
mount -t sysfs sys /host/sys
hostname localhost
ip link set lo up
ulimit -n 65536

until [ -e /dev/vport*p1 ]; do usleep 10000; done
mkfifo -m 666 /output
cat /output > $(echo /dev/vport*p1) &
code=0
# The end of a PID namespace ends whatever the check left running, and so its output.
unshare -pf sh /launcher < /dev/null > /output 2>&1 || code=$?
wait $!
sync
echo "<0>rick: the check exited with $code" > /dev/kmsg
poweroff -f
`

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`

/** The script that runs `program` in the guest, with the user's ids. */
export const launcher = ({ args, command, cwd, env }: Program): string => {
  const enter = ["nsenter", "-r/host", `-w/host${cwd}`, `-S${process.getuid?.()}`, `-G${process.getgid?.()}`]
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`)
  const words = [...enter, "--", "/usr/bin/env", "-i", ...variables, command, ...args]
  return `mount -t proc proc /host/proc && ${words.map(quoted).join(" ")}\nexit $?\n`
}

type File = readonly [name: string, content: Buffer]

const padded = (bytes: Buffer): Buffer => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3)])

/** An archive of executable files in cpio's "newc" format. */
const cpio = (files: ReadonlyArray<File>): Buffer =>
  Buffer.concat(
    [...files, ["TRAILER!!!", Buffer.alloc(0)] satisfies File].flatMap(([name, content], inode) => {
      const fields = [inode, 0o100_755, 0, 0, 1, 0, content.length, 0, 0, 0, 0, name.length + 1, 0]
      const header = `070701${fields.map((field) => field.toString(16).padStart(8, "0")).join("")}${name}\0`
      return [padded(Buffer.from(header)), padded(content)]
    })
  )

const modulesOf = (kernel: string): ReadonlyArray<File> => {
  const file = realpathSync(kernel)
  const version = basename(file).replace(/^vmlinu[xz]-/, "")
  const directories = ["../lib", "../usr/lib"].map((lib) => join(dirname(file), lib, "modules", version, "kernel"))
  const paths = MODULES.flatMap(
    (name) =>
      [...directories, join(dirname(file), "kernel")]
        .flatMap((directory) => ["", ".xz", ".gz", ".zst"].map((suffix) => join(directory, `${name}.ko${suffix}`)))
        .find(existsSync) ?? []
  )
  // BusyBox unpacks the other formats itself.
  return paths.map((path, index) => [
    `${10 + index}-${basename(path, ".zst")}`,
    path.endsWith(".zst") ? zstdDecompressSync(readFileSync(path)) : readFileSync(path)
  ])
}

export const initramfs = (kernel: string, busybox: string): Buffer =>
  cpio([["init", Buffer.from(INIT)], ["busybox", readFileSync(busybox)], ...modulesOf(kernel)])
