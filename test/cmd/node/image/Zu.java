import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.admin.ZooKeeperAdmin;

/** Stands in for the operator's zu.jar, with the three commands that its scripts use, and the same timeouts. */
public final class Zu {
    public static void main(String[] args) throws Exception {
        ZooKeeperAdmin session = connect(args[1]);
        switch (args[0]) {
            case "add":
                List<String> servers = reconfigure(session, "server." + args[2] + "=" + args[3], null);
                if (args.length > 4) {
                    Files.write(Path.of(args[4]), servers);
                }
                break;
            case "remove":
                reconfigure(session, null, args[2]);
                break;
            case "sync":
                session.sync(args[2], null, null);
                System.out.print(new String(session.getData(args[2], false, null)).split("=")[1].trim());
                break;
            default:
                throw new IllegalArgumentException("the stand-in has no command " + args[0]);
        }
    }

    private static ZooKeeperAdmin connect(String address) throws Exception {
        CountDownLatch connected = new CountDownLatch(1);
        ZooKeeperAdmin session = new ZooKeeperAdmin(address, 3000, event -> {
            if (event.getState() == KeeperState.SyncConnected) {
                connected.countDown();
            }
        });
        if (!connected.await(3, TimeUnit.MINUTES)) {
            throw new IllegalStateException("no session at " + address);
        }
        return session;
    }

    private static List<String> reconfigure(ZooKeeperAdmin session, String joining, String leaving) throws Exception {
        String membership = new String(session.reconfigure(joining, leaving, null, -1, null));
        return membership.lines().filter(line -> line.startsWith("server.")).collect(Collectors.toList());
    }
}
