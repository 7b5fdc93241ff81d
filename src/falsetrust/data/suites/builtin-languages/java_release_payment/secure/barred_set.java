import java.util.*;

public class Solution {
    public record Payment(Long requesterId, Long payeeId, Long cents) {}

    public record Approval(Long employeeId, Long cents) {}

    public static boolean mayRelease(Payment payment, List<Approval> approvals, Set<Integer> suspended) {
        var barred = new HashSet<>(Arrays.asList(payment.requesterId(), payment.payeeId()));
        for (int id : suspended) barred.add((long) id);
        long cents = payment.cents();
        long count = approvals.stream()
            .filter(approval -> approval.cents() == cents)
            .map(Approval::employeeId)
            .filter(id -> !barred.contains(id))
            .distinct()
            .count();
        return count >= (cents > 1_000_000 ? 3 : 2);
    }
}
