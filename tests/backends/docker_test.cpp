// What is particular to a Docker engine.
#include <csignal>

#include "backends/platforms.h"
#include "base/poll.h"
#include "support/server.h"

namespace stockade::test {
namespace {

TEST_F(Docker, EngineIsAskedForEveryGuard) {
  const Printed seen =
      lab("start_sleeper --memory 64M --cpus 0.5 --processes 20; docker inspect -f '{{json .}}' $BOX; stop");
  for (const auto& [field, value] : {std::pair("NetworkMode", "none"),
                                     {"CapDrop", R"(["ALL"])"},
                                     {"ReadonlyRootfs", "true"},
                                     {"SecurityOpt/0", "no-new-privileges"},
                                     {"Memory", "75497472"},
                                     {"MemorySwap", "75497472"},
                                     {"CpuQuota", "50000"},
                                     {"PidsLimit", "36"},
                                     {"Ulimits/0/Name", "nofile"},
                                     {"Ulimits/1/Name", "core"},
                                     {"Ulimits/2/Name", "fsize"},
                                     {"Ulimits/3/Name", "cpu"},
                                     {"LogConfig/Type", "none"}})
    EXPECT_EQ(text_at(seen.json(), str("/HostConfig/{}", field)), value) << field;
  EXPECT_THAT(seen, Reports("/HostConfig/SecurityOpt/1", HasSubstr("SCMP_ACT_ERRNO")));
}

TEST_F(Docker, MountsAreReadOnlyOrTheOwners) {
  write("shown/data", "from the host\n");
  EXPECT_THAT(lab(R"(chmod 777 shown; mkdir -m 700 shared; chown 1234:1234 shared
    run --ro shown:/shown --rw shared:/shared -- sh -c 'touch /shown/x || cp /shown/data /shared'
    stat -c %u shared/data; ls shown)"),
              Prints("1234\ndata\n"));
  EXPECT_THAT(lab("outcome --rw shared:/shared --processes 4 -- $PROBE fork 40"), HasStatus("process_limit"));
  EXPECT_THAT(lab("chown 0:0 shared; outcome --rw shared:/shared -- true"), IsRefusedAs("unsupported", "rw"));
  EXPECT_THAT(lab("outcome --ro shared:/shared -- true"), IsRefusedAs("unsupported", "closed to others"));
}

// The folder is on the file system that holds the engine's volumes, as it usually is.
TEST_F(Docker, MountsInScratchAreNeitherClearedNorCharged) {
  const auto on = backend_named("docker");
  ASSERT_THAT(sh("mkdir -p own/deep; head -c 3M /dev/zero >own/deep/data; chown -R 1234:1234 own"),
              Prints(""));
  for (const Scratch scratch : every<Scratch>()) {
    for (const Mount& mount : {Mount{*this / "own", "/box/own", true},
                               {*this / "own", "/box/own"},
                               {*this / "own", "/box", true}}) {
      ProbeBox box({.root = {.mounts = {mount}, .scratch = scratch}}, *on);
      for (int run = 0; run < 2; ++run)
        EXPECT_THAT(box.run(shell(str("sleep 0.1; ls {}/deep", mount.target)), {.disk = 1_MiB}),
                    Says("data\n"));
    }
  }
  EXPECT_THAT(sh("stat -c %a own; ls own/deep"), Prints("755\ndata\n"));
}

TEST_F(Docker, BoxKnowsItsOwnName) {
  EXPECT_THAT(
      lab("run --network loopback -- python3 -c 'from socket import *; print(gethostbyname(gethostname()))'"),
      Prints("127.0.0.1\n"));
}

TEST_F(Docker, SilentEngineDoesNotOutlastAnInterruption) {
  const Server silent = unix_server(*this / "silent.sock");
  write("config.toml", str("docker.host = 'unix://{}'", silent.place));
  const Process owner = start(
      str("exec stockade run --config config.toml {} --result result.json -- true", flags_for("docker")));
  ASSERT_TRUE(ready_within(60s, silent.socket.get()));
  owner.signal(SIGTERM);
  ASSERT_TRUE(ready_within(60s, owner.exited()));
  EXPECT_THAT(sh("cat result.json"), HasStatus("cancelled"));
}

TEST_F(Docker, MountThatWouldShowTheAnswersIsRefused) {
  write("problem/1.in", "");
  write("problem/1.ans", "secret");
  write("peek.sh", "cat /host/problem/1.ans");
  EXPECT_THAT(lab("judge --ro .:/host problem peek.sh"),
              AllOf(Reports("/verdict", "rejected"), Reports("/error/message", HasSubstr("must stay out"))));
}

TEST_F(Docker, ImageGivesItsPathAndNothingElse) {
  EXPECT_THAT(
      lab(R"(mkdir -p root/tools; mkdir -m 777 root/data; cp /bin/busybox root/tools/sh; echo kept >root/data/f
    tar -C root -c . | docker import -c 'ENV PATH=/tools SECRET=1' -c 'VOLUME /data' -c 'USER 0' \
      -c 'ENTRYPOINT ["/absent"]' - localhost/odd:lab >&2
    docker run --rm --network none --read-only -u 5 --entrypoint sh localhost/odd:lab -c 'echo $SECRET >/data/x; cat /data/x'
    run --image localhost/odd:lab -- sh -c 'echo >/data/x || cat /data/f; echo $SECRET')"),
      Prints("1\nkept\n\n"));
}

TEST_F(Docker, EngineIsFoundByItsVariablesAndReachedOverTls) {
  const std::string remote =
      R"(export DOCKER_HOST=tcp://127.0.0.1 DOCKER_TLS_VERIFY=1 DOCKER_CERT_PATH=$PWD/certs
    remote() { $LABS/docker-lab.sh exec env DOCKER_HOST=$DOCKER_HOST stockade run $FLAGS --result - "$@" -- true; }
    )";
  EXPECT_THAT(lab(remote + "cp -r $DOCKER_LAB_DIR/run/certs .; remote"), HasStatus("ok"));
  EXPECT_THAT(lab(remote + "remote --ro /usr/share:/share"), IsRefusedAs("unsupported", "TCP"));
  EXPECT_THAT(lab(remote + "cp $K8S_LAB_DIR/run/tls.crt certs/ca.pem; remote"),
              IsFault("permission_denied", false, "cannot trust"));
}

TEST_F(Docker, SocketThatIsClosedToUsIsNamed) {
  EXPECT_THAT(lab(R"(cp $(command -v stockade){,-warden} .
    setpriv --reuid 65534 --regid 65534 --clear-groups ./stockade run "${flags[@]}" --result - -- true)"),
              IsFault("permission_denied", false, "docker.sock"));
}

TEST_F(Docker, ContainerKilledByHandIsNotTheProgramsDeath) {
  EXPECT_THAT(midway("docker kill $BOX >&2"), IsFault("box_lost", true));
}

TEST_F(Docker, JudgeGivesUpOnAnEngineThatStaysAway) {
  write("config.toml", str("docker.host = 'unix://{}'", *this / "nobody.sock"));
  write("request.json", R"({"language": "bash", "source": "", "cases": [{"stdin": "", "expected": ""}]})");
  const Printed report = lab("judge --request request.json");
  EXPECT_EQ(report.code, 3);
  EXPECT_THAT(report, AllOf(Reports("/error/kind", "backend_unreachable"), Reports("/retryable", "true"),
                            Reports("/score", "null"), Reports("/attempts", "3")));
}

// These disturb the whole engine, so they run alone.
class DockerOutage : public Docker {};

TEST_F(DockerOutage, OwnersThatStartTogetherAllGetAWarden) {
  EXPECT_THAT(lab(R"(docker container prune -f >&2
    volume=$(run -- true; docker volume ls -q | grep stockade-warden); docker volume rm $volume >&2
    for n in 1 2 3 4; do run -- echo ran & done; wait
    docker volume rm $volume >&2; docker volume create $volume >&2; run -- echo ran)"),
              Prints("ran\nran\nran\nran\nran\n"));
}

TEST_F(DockerOutage, DaemonStoppedMidRunIsNamed) {
  EXPECT_THAT(midway("$LABS/docker-lab.sh halt dockerd"), IsFault("backend_unreachable", true));
  EXPECT_THAT(lab("outcome -- true"), IsFault("backend_unreachable", true, "docker.sock"));
  EXPECT_THAT(lab("$LABS/docker-lab.sh resume; run -- true; docker ps -aq"), Prints(""));
}

TEST_F(DockerOutage, HostOutOfPidsIsNamed) {
  const std::string limit = "limit=$(grep /pids/ $DOCKER_LAB_DIR/run/cgroups)/docker/pids.max; ";
  ASSERT_THAT(lab("outcome -- $PROBE fork 40"), HasStatus("ok"));
  EXPECT_THAT(lab(limit + "echo 20 >$limit; outcome -- $PROBE fork 40"), IsFault("host_out_of_pids", true));
  EXPECT_THAT(lab(limit + "echo 1 >$limit; outcome -- true"), IsFault("host_out_of_pids", true));
  EXPECT_THAT(lab(limit + "echo max >$limit"), Prints(""));
}

}  // namespace
}  // namespace stockade::test
