/** The settings that choose a sandbox and say what it is made of. */
import { Schema, SchemaTransformation } from "effect"
import { key } from "./key.ts"

export const SandboxChoice = Schema.Literals(["auto", "container", "vm", "host"])

const SIZE = /^(?=.*[1-9])(\d+(?:\.\d+)?) ?([mg])i?b?$/i
const expected = "a size such as 512M or 4G"

export const Mebibytes = Schema.String.annotate({ expected, title: "size" })
  .check(Schema.isPattern(SIZE, { expected }))
  .pipe(
    Schema.decodeTo(
      Schema.Finite,
      SchemaTransformation.transform({
        decode: (text) => {
          const [, amount, unit = ""] = SIZE.exec(text) ?? []
          return Math.ceil(Number(amount) * (unit.toLowerCase() === "g" ? 1024 : 1))
        },
        encode: (size) => `${size}M`
      })
    )
  )

/** The mebibytes of a container or a virtual machine, unless `gate.memory` says otherwise. */
export const DEFAULT_MEMORY = 4096

export const ContainerSettings = Schema.Struct({
  image: key(
    Schema.String.check(Schema.isPattern(/^\w\S*$/, { expected: "the name of an image, such as node:24" })),
    "The image in which checks run. It must be on this machine already, and have /bin/sh."
  ),
  engine: key(Schema.Literals(["podman", "docker"]), "What runs the container. Default: the first of them found.")
}).annotate({ expected: "settings such as { image: node:24 }" })

export const VmSettings = Schema.Struct({
  kernel: key(
    Schema.String.check(Schema.isPattern(/^~?\//, { expected: "a path that starts with / or ~/" })),
    "A vmlinuz-VERSION file, absolute or from ~, with its modules in ../lib/modules/VERSION. Default: the running kernel, in /boot."
  ),
  kvm: key(Schema.Boolean, "Use KVM rather than software emulation. Default: true where you may open /dev/kvm.")
}).annotate({ expected: "settings such as { kernel: /boot/vmlinuz-VERSION }" })
