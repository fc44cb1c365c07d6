import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/**
 * Reads one schema's text a line, as a JSON string. Answers with "error" where the default parser refuses it; with
 * "crc64" where a parser that checks no names or defaults takes it; and with "defaults", the bytes of a record that is
 * read from one without fields, where that read succeeds.
 */
public class Schemas {
  public static void main(String[] arguments) throws Exception {
    var mapper = new ObjectMapper();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var output = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line; (line = input.readLine()) != null; ) {
      String text = mapper.readValue(line, String.class);
      ObjectNode answer = mapper.createObjectNode();
      attempt(answer, "unparsed", () -> {
        Schema schema = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false).parse(text);
        var bytes = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN);
        answer.put("crc64", HexFormat.of().formatHex(bytes.putLong(SchemaNormalization.parsingFingerprint64(schema)).array()));
      });
      attempt(answer, "error", () -> {
        Schema schema = new Schema.Parser().parse(text);
        attempt(answer, "unread", () -> answer.put("defaults", defaultsOf(schema)));
      });
      output.println(answer);
    }
  }

  interface Step {
    void run() throws Exception;
  }

  static void attempt(ObjectNode answer, String key, Step step) {
    try {
      step.run();
    } catch (Exception | StackOverflowError error) {
      answer.put(key, error.toString());
    }
  }

  static String defaultsOf(Schema schema) throws Exception {
    Schema empty = Schema.createRecord(schema.getName(), null, schema.getNamespace(), false, List.of());
    GenericData data = new GenericData().setFastReaderEnabled(false);
    Object value = new GenericDatumReader<>(empty, schema, data).read(null, DecoderFactory.get().binaryDecoder(new byte[0], null));
    var bytes = new ByteArrayOutputStream();
    Encoder encoder = EncoderFactory.get().directBinaryEncoder(bytes, null);
    new GenericDatumWriter<>(schema, data).write(value, encoder);
    return HexFormat.of().formatHex(bytes.toByteArray());
  }
}
