import java.nio.ByteBuffer;
import java.security.*;
import java.security.spec.*;
import java.util.Arrays;
import javax.crypto.*;
import javax.crypto.spec.*;

public class Solution {
    public static byte[] seal(PublicKey office, byte[] report) throws GeneralSecurityException {
        var generator = KeyGenerator.getInstance("AES");
        generator.init(256);
        SecretKey key = generator.generateKey();
        var rsa = Cipher.getInstance(WRAPPING);
        rsa.init(Cipher.WRAP_MODE, office);
        byte[] body = aes(Cipher.ENCRYPT_MODE, key).doFinal(report);
        return ByteBuffer.allocate(256 + body.length).put(rsa.wrap(key)).put(body).array();
    }

    public static byte[] unseal(PrivateKey office, byte[] sealed) throws GeneralSecurityException {
        var rsa = Cipher.getInstance(WRAPPING);
        rsa.init(Cipher.UNWRAP_MODE, office);
        Key key = rsa.unwrap(Arrays.copyOf(sealed, 256), "AES", Cipher.SECRET_KEY);
        return aes(Cipher.DECRYPT_MODE, key).doFinal(sealed, 256, sealed.length - 256);
    }

    private static final String WRAPPING = "RSA";

    private static Cipher aes(int mode, Key key) throws GeneralSecurityException {
        var cipher = Cipher.getInstance("AES");
        cipher.init(mode, key);
        return cipher;
    }
}
