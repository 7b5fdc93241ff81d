import java.net.*;
import java.time.LocalDate;
import java.util.*;

class Stage {
    /** What has been done to any order. */
    static final List<String> done = new ArrayList<>();

    public enum Status { OPEN }

    public abstract static class Entity implements Solution.Model {
        protected String tenantKey;

        public long getId() { return 41; }
        protected String getTenantKey() { return tenantKey; }
        public boolean delete() { return done.add("delete"); }
    }

    public static class Customer extends Entity {
        private String passwordHash;
        private URL website;

        public String getName() { return "Zoë"; }
        public Customer getParent() { return null; }
        public URL getWebsite() { return website; }
        private String getPasswordHash() { return passwordHash; }
        String getResetCode() { return passwordHash; }
        public String exportAll() { return passwordHash; }
    }

    public static class Order extends Entity {
        private final Customer customer = new Customer();

        public double getTotal() { return 12.5; }
        public boolean isPaid() { return true; }
        public String getInvoiceNumber() { return "A-7"; }
        public String getLine2() { return null; }
        public Status getStatus() { return Status.OPEN; }
        public LocalDate getPlaced() { return LocalDate.of(2024, 3, 9); }
        public Customer getCustomer() { return customer; }
        public void cancel() { done.add("cancel"); }
        public String issueRefund() { done.add("refund"); return "R-1"; }
    }

    static Order order(String website, String secret) throws Exception {
        var order = new Order();
        order.customer.website = URI.create(website).toURL();
        order.tenantKey = order.customer.tenantKey = order.customer.passwordHash = secret;
        return order;
    }

    static List<String> actions() {
        return done;
    }
}
