/*
 * The origin of ci/bench/proxy, on ports 80 and 443: proxy_origin CERTIFICATE KEY
 * GET /N answers with N bytes, and a request's body is discarded. It does as little as it can, so
 * that the figures are the proxies'.
 */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 256 * 1024
};

static SSL_CTX *tls;

static bool send_all(BIO *peer, const char *data, size_t size)
{
    for (int sent; size > 0; data += sent, size -= sent)
        if ((sent = BIO_write(peer, data, (int)size)) <= 0)
            return false;
    return true;
}

/* The size of the answer that is wanted, or -1. */
static long read_request(BIO *peer, char *buffer)
{
    size_t size = 0;
    const char *end = NULL;
    while (!end) {
        int got = BIO_read(peer, buffer + size, (int)(BLOCK_BYTES - 1 - size));
        if (got <= 0)
            return -1;
        buffer[size += got] = '\0';
        end = strstr(buffer, "\r\n\r\n");
    }
    long wanted = strtol(strchr(buffer, '/') + 1, NULL, 10);
    const char *length = strcasestr(buffer, "\ncontent-length:");
    long unread = length ? strtol(strchr(length, ':') + 1, NULL, 10) : 0;
    unread -= buffer + size - (end + 4);
    for (int got; unread > 0; unread -= got)
        if ((got = BIO_read(peer, buffer, BLOCK_BYTES)) <= 0)
            return -1;
    return wanted;
}

static bool respond(BIO *peer, char *buffer, size_t size)
{
    size_t head = sprintf(buffer, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n", size);
    for (size_t rest = head + size, piece; rest > 0; rest -= piece) {
        piece = rest < BLOCK_BYTES ? rest : BLOCK_BYTES;
        if (!send_all(peer, buffer, piece))
            return false;
    }
    return true;
}

static void *converse(void *peer)
{
    char buffer[BLOCK_BYTES];
    for (long size; (size = read_request(peer, buffer)) >= 0 && respond(peer, buffer, size);)
        continue;
    BIO_free_all(peer);
    return NULL;
}

static void *serve(void *port)
{
    const struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(*(int *)port) };
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    if (bind(listener, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0) {
        perror("cannot listen");
        exit(1);
    }
    for (pthread_t thread;; pthread_detach(thread)) {
        BIO *peer = BIO_new_socket(accept(listener, NULL, NULL), BIO_CLOSE);
        if (*(int *)port == 443)
            peer = BIO_push(BIO_new_ssl(tls, 0), peer);
        pthread_create(&thread, NULL, converse, peer);
    }
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    tls = SSL_CTX_new(TLS_server_method());
    if (argc != 3 || SSL_CTX_use_certificate_chain_file(tls, argv[1]) != 1 ||
        SSL_CTX_use_PrivateKey_file(tls, argv[2], SSL_FILETYPE_PEM) != 1)
        return 2;
    pthread_t secure;
    pthread_create(&secure, NULL, serve, &(int){ 443 });
    serve(&(int){ 80 });
}
