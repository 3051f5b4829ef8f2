import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reports results to rating-ledger through an outbox on disk, so that a restart of either side loses nothing.
 * It needs Java 11 and no library. In a game server, keep one and call {@link #report} as each match ends.
 *
 * <p>To try it, type lines of "KIT WINNER LOSER" into:
 *
 * <pre>LEDGER_TOKEN=... java Reporter.java http://127.0.0.1:8000 outbox</pre>
 */
public final class Reporter {
    // The ledger will never take such an event. After any other failure, sending it again is safe.
    private static final Set<Integer> REFUSALS = Set.of(409, 413, 422);
    private static final long LONGEST_PAUSE_MS = 5000;

    private final HttpClient client = HttpClient.newBuilder().connectTimeout(Duration.ofSeconds(5)).build();
    private final Semaphore arrivals = new Semaphore(0);
    private final URI events;
    private final String token;
    private final Path outbox;
    private final Consumer<String> onReceipt;

    /** It starts at once on whatever an earlier run left. A receipt's JSON has a "chat" line for each player. */
    public Reporter(String url, String token, Path outbox, Consumer<String> onReceipt) throws IOException {
        this.events = URI.create(url.replaceAll("/+$", "") + "/v1/events");
        this.token = token;
        this.outbox = outbox;
        this.onReceipt = onReceipt;
        Files.createDirectories(outbox.resolve("refused"));
        Thread sender = new Thread(this::sendForEver, "rating-ledger reporter");
        sender.setDaemon(true);
        sender.start();
    }

    /** When this returns, the result is on disk. It gives the match's id, by which the ledger knows a repeat. */
    public String report(String kit, String winner, String loser) throws IOException {
        String id = UUID.randomUUID().toString();
        Instant at = Instant.now();
        String json = String.format(
                "{\"match_id\":%s,\"at\":%s,\"kit\":%s,\"player_a\":%s,\"player_b\":%s,\"winner\":%4$s}",
                quoted(id), quoted(at.toString()), quoted(kit), quoted(winner), quoted(loser));
        // The sender sees only whole files, since a move is all or nothing.
        Path partial = Files.write(outbox.resolve(id + ".partial"), json.getBytes(UTF_8), CREATE_NEW, WRITE, SYNC);
        Files.move(partial, outbox.resolve(at.toEpochMilli() + "-" + id + ".json"), StandardCopyOption.ATOMIC_MOVE);
        try (FileChannel folder = FileChannel.open(outbox, READ)) {
            folder.force(true);
        } catch (IOException unsupported) {
            // Windows cannot flush a folder.
        }
        arrivals.release();
        return id;
    }

    /** The results that the ledger has not yet answered for, oldest first. */
    public List<Path> waiting() throws IOException {
        try (Stream<Path> files = Files.list(outbox)) {
            return files.filter(file -> file.toString().endsWith(".json")).sorted().collect(Collectors.toList());
        }
    }

    private void sendForEver() {
        long pauseMs = 100;
        try {
            while (true) {
                try {
                    arrivals.drainPermits();
                    for (Path file : waiting()) {
                        send(file);
                        pauseMs = 100;
                    }
                    arrivals.tryAcquire(1, TimeUnit.MINUTES);
                } catch (IOException | RuntimeException failure) {
                    System.err.println("Results are waiting in " + outbox + ": " + failure);
                    Thread.sleep(pauseMs);
                    pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
                }
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    private void send(Path file) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(events)
                .timeout(Duration.ofSeconds(40))
                .header("Authorization", "Bearer " + token)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofByteArray(Files.readAllBytes(file)))
                .build();
        HttpResponse<String> answer = client.send(request, HttpResponse.BodyHandlers.ofString(UTF_8));
        if (answer.statusCode() == 200 || answer.statusCode() == 201) {
            Files.delete(file);
            onReceipt.accept(answer.body());
        } else if (REFUSALS.contains(answer.statusCode())) {
            Files.move(file, outbox.resolve("refused").resolve(file.getFileName()));
            System.err.println("The ledger refused " + file.getFileName() + ": " + answer.body());
        } else {
            throw new IOException("the ledger answered " + answer.statusCode() + " " + answer.body());
        }
    }

    private static String quoted(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            json.append(c < ' ' || c == '"' || c == '\\' ? String.format("\\u%04x", (int) c) : String.valueOf(c));
        }
        return json.append('"').toString();
    }

    public static void main(String[] arguments) throws Exception {
        String token = System.getenv("LEDGER_TOKEN");
        if (arguments.length != 2 || token == null) {
            System.err.println("Usage: LEDGER_TOKEN=... java Reporter.java URL OUTBOX_FOLDER");
            System.exit(2);
        }
        Reporter reporter = new Reporter(arguments[0], token, Path.of(arguments[1]), System.out::println);
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            String[] words = line.trim().split("\\s+");
            if (words.length == 3) {
                System.out.println("Saved " + reporter.report(words[0], words[1], words[2]));
            } else {
                System.err.println("Type KIT WINNER LOSER.");
            }
        }
        while (!reporter.waiting().isEmpty()) {
            Thread.sleep(100);
        }
    }
}
