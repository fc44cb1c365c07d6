import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import org.apache.avro.Protocol;
import org.apache.avro.Schema;
import org.apache.avro.idl.IdlFile;
import org.apache.avro.idl.IdlReader;

/**
 * Parses each .avdl or .avpr file that is named as an argument, and prints a line for it: {types, main} or {error}.
 * Each schema is the text that `avro-tools idl2schemata` would write.
 */
public class Idl {
  public static void main(String[] paths) {
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String path : paths) {
      ObjectNode reply = new ObjectMapper().createObjectNode();
      try {
        describe(new File(path), reply);
      } catch (Exception | StackOverflowError error) {
        reply.removeAll().put("error", error.toString());
      }
      out.println(reply);
    }
  }

  static void describe(File file, ObjectNode reply) throws Exception {
    Collection<Schema> schemas;
    if (file.getName().endsWith(".avpr")) {
      schemas = Protocol.parse(file).getTypes();
    } else {
      IdlFile idl = new IdlReader().parse(file.toPath());
      schemas = idl.getNamedSchemas().values();
      if (idl.getMainSchema() != null) reply.put("main", idl.getMainSchema().toString());
    }
    ObjectNode types = reply.putObject("types");
    for (Schema schema : schemas) types.put(schema.getFullName(), schema.toString());
  }
}
