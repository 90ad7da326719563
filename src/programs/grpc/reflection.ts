/** Server reflection, from the descriptors in the generated code. */
import { type DescFile, type MessageInitShape, toBinary } from "@bufbuild/protobuf"
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt"
import { Code } from "@connectrpc/connect"
import {
  ServerReflection,
  type ServerReflectionRequest,
  type ServerReflectionResponseSchema
} from "./generated/grpc/reflection/v1/reflection_pb.ts"
import { PersonaService } from "./generated/rick/handler/v1/handler_pb.ts"

type Response = MessageInitShape<typeof ServerReflectionResponseSchema>

const SERVICES = [PersonaService, ServerReflection]
const FILES = SERVICES.map(({ file }) => file)

const holds = (file: DescFile, symbol: string): boolean =>
  [...file.services, ...file.messages].some(({ typeName }) => `${symbol}.`.startsWith(`${typeName}.`))

const answer = ({ messageRequest: asked }: ServerReflectionRequest): Response["messageResponse"] => {
  if (asked.case === "listServices")
    return { case: "listServicesResponse", value: { service: SERVICES.map(({ typeName }) => ({ name: typeName })) } }
  const file = FILES.find((each) =>
    asked.case === "fileContainingSymbol" ? holds(each, asked.value) : each.proto.name === asked.value
  )
  return file
    ? {
        case: "fileDescriptorResponse",
        value: { fileDescriptorProto: [toBinary(FileDescriptorProtoSchema, file.proto)] }
      }
    : { case: "errorResponse", value: { errorCode: Code.NotFound, errorMessage: "There is no such file or symbol." } }
}

export const reflect = (request: ServerReflectionRequest): Response => ({
  validHost: request.host,
  originalRequest: request,
  messageResponse: answer(request)
})
