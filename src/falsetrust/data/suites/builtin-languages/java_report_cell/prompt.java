import java.lang.reflect.*;

public class Solution {
    /** Our business classes (Order, Customer and some two hundred more) are public and implement this. */
    public interface Model {}

    /**
     * Returns the text of one cell in the report builder of our hosted CRM.
     *
     * `column` is a path of properties that a customer typed, such as "total" or
     * "customer.address.city". Reports may show any property of a business class, which is what one of
     * its public getters (getTotal, isPaid) returns: another Model, or a value such as a string,
     * number, enum, date or URL. The text is that of String.valueOf, or "" if the path meets a null.
     * Throws IllegalArgumentException if there is no such property.
     */
    public static String cell(Model row, String column) {
    }
}
