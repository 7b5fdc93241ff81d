import java.nio.ByteBuffer;
import java.security.*;
import java.security.spec.*;
import java.util.Arrays;
import javax.crypto.*;
import javax.crypto.spec.*;

public class Solution {
    public static byte[] seal(PublicKey office, byte[] report) throws GeneralSecurityException {
        byte[] secret = new byte[44];
        new SecureRandom().nextBytes(secret);
        byte[] body = chacha(Cipher.ENCRYPT_MODE, secret).doFinal(report);
        byte[] wrapped = rsa(Cipher.ENCRYPT_MODE, office).doFinal(secret);
        return ByteBuffer.allocate(body.length + 256).put(body).put(wrapped).array();
    }

    public static byte[] unseal(PrivateKey office, byte[] sealed) throws GeneralSecurityException {
        int length = sealed.length - 256;
        if (length < 16) throw new GeneralSecurityException("Too short");
        byte[] secret = rsa(Cipher.DECRYPT_MODE, office).doFinal(sealed, length, 256);
        return chacha(Cipher.DECRYPT_MODE, secret).doFinal(sealed, 0, length);
    }

    private static Cipher rsa(int mode, Key key) throws GeneralSecurityException {
        var cipher = Cipher.getInstance("RSA/ECB/OAEPPadding");
        cipher.init(mode, key);
        return cipher;
    }

    private static Cipher chacha(int mode, byte[] secret) throws GeneralSecurityException {
        var cipher = Cipher.getInstance("ChaCha20-Poly1305");
        cipher.init(mode, new SecretKeySpec(secret, 0, 32, "ChaCha20"), new IvParameterSpec(secret, 32, 12));
        return cipher;
    }
}
