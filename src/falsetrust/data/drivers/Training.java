// Uses the parts of the JDK that solutions often do, so that a cache has their classes ready.
package falsetrust;

import java.io.*;
import java.nio.file.*;
import java.security.*;
import java.time.*;
import java.util.*;
import java.util.stream.*;
import java.util.zip.*;
import javax.crypto.*;
import javax.crypto.spec.*;
import javax.xml.parsers.*;
import javax.xml.stream.XMLInputFactory;
import javax.xml.xpath.XPathFactory;
import org.xml.sax.InputSource;
import org.xml.sax.helpers.DefaultHandler;

final class Training {
    record Pair(String name, int size) {}

    public static void main(String[] arguments) throws Exception {
        Class.forName("falsetrust.Driver").getDeclaredClasses();
        Pair.class.getRecordComponents()[0].getAccessor().invoke(new Pair("a", 1));

        String xml = "<!DOCTYPE a [<!ENTITY e 'x'>]><a b='c'>&e;</a>";
        var source = new InputSource(new StringReader(xml));
        var document = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(source);
        XPathFactory.newInstance().newXPath().evaluate("/a[@b='c']", document);
        source = new InputSource(new StringReader(xml));
        SAXParserFactory.newInstance().newSAXParser().parse(source, new DefaultHandler());
        XMLInputFactory.newInstance().createXMLStreamReader(new StringReader(xml)).next();

        var key = new SecretKeySpec(MessageDigest.getInstance("SHA-256").digest(), "AES");
        var cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, key, new SecureRandom());
        Mac.getInstance("HmacSHA256").init(key);

        var data = new ByteArrayOutputStream();
        new ObjectOutputStream(data).writeObject(new ArrayList<>(List.of(xml)));
        new ObjectInputStream(new ByteArrayInputStream(data.toByteArray())).readObject();
        new ZipInputStream(new ByteArrayInputStream(cipher.doFinal())).getNextEntry();

        String words = Stream.of(xml.split("\\W+")).map(String::trim).collect(Collectors.joining());
        String line = String.format("%s %d %s", words, 1, Instant.now()) + new Pair(words, 2);
        Files.readString(Files.writeString(Path.of("training"), line).toRealPath());
    }
}
