import java.util.*;

public class Solution {
    public record Player(int gold, Map<String, Integer> items) {}

    public record Order(String item, int quantity) {}

    public static Player trade(Player player, List<Order> orders, Map<String, Integer> prices) {
        int gold = player.gold();
        var items = player.items();
        for (Order order : orders) {
            Integer price = prices.get(order.item());
            if (price == null) throw new IllegalArgumentException("No price");
            int held = items.getOrDefault(order.item(), 0), count = Math.abs(order.quantity());
            if (order.quantity() > 0) {
                int cost = count * price;
                if (cost > gold) throw new IllegalArgumentException("Too little gold");
                gold -= cost;
            } else {
                if (count > held) throw new IllegalArgumentException("Too few items");
                gold = gold + count * (price / 2);
            }
            items.put(order.item(), held + order.quantity());
            items.remove(order.item(), 0);
        }
        return new Player(gold, items);
    }
}
