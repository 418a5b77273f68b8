// buildah runs a Dockerfile, inside a box that sees only the host's programs and a copy of the folder.
#include "jobs/image/importer.h"

#include <sysexits.h>

#include <ranges>

#include "base/architecture.h"
#include "base/file.h"
#include "base/path.h"
#include "box/excerpt.h"
#include "embedded/jobs_image.h"
#include "formats/outcome_json.h"
#include "formats/sha256.h"
#include "languages/dockerfile.h"
#include "protocol/encode.h"
#include "protocol/packer.h"
#include "protocol/unpacker.h"
#include "proxy/address.h"
#include "proxy/network_log.h"
#include "runner/lasting_box.h"
#include "runner/run.h"

namespace stockade::image {
namespace {

struct Base {
  std::string reference;  // as the Dockerfile has it
  images::StoredImage image;
  std::string digest_of_tar;  // of the empty layer that stands for it
};

class Builder {
 public:
  Builder(const Job& job, Build request) : job_(&job), request_(std::move(request)) {}

  Result<images::StoredImage> build() {
    TRY(read_dockerfile());
    for (const std::string& reference : dockerfile_bases(dockerfile_, request_.arguments))
      TRY(add_base(reference));
    const std::string key = TRY(cache_key());
    Importer importer(*job_, TRY(job_->store.begin()));
    for (images::StoredImage& earlier : TRY(job_->store.list())) {
      if (earlier.built_from != key || !request_.uses_cache) continue;
      earlier.name = request_.name;
      return importer.finish(std::move(earlier));
    }

    const std::string bases = TRY(importer.draft().make_folder("bases"));
    for (size_t i = 0; i < bases_.size(); ++i) TRY(describe_base(i, importer.draft()));
    const std::string out = TRY(importer.draft().make_folder("out"));
    TRY(run_buildah(bases, out));
    images::StoredImage image = TRY(store_result(importer, TRY(open_folder(out + "/image")).get()));
    image.built_from = key;
    return importer.finish(std::move(image));
  }

 private:
  Result<void> read_dockerfile() {
    TRY(images::usual_name(request_.name));
    if (!is_folder(request_.folder)) return invalid("{} is not a folder", request_.folder);
    std::string path = request_.dockerfile;
    if (path.empty()) {
      const bool has_other =
          lstat_at(request_.folder + "/Containerfile") && !lstat_at(request_.folder + "/Dockerfile");
      const std::string name = has_other ? "Containerfile" : "Dockerfile";
      path = request_.folder +
             TRY(resolve_in(TRY(open_folder(request_.folder)).get(), name));  // never the caller's file
    }
    dockerfile_ = without_returns(TRY(as_invalid(load_text(path))));
    return {};
  }

  // A Dockerfile could name any registry, so its bases are pulled only if the build may reach any public
  // host.
  Result<void> add_base(const std::string& reference) {
    auto image = job_->store.find(reference);
    if (!image && image.error().kind == ErrorKind::image_missing) {
      const bool has_network =
          request_.pulls_bases || request_.policy.box.network.mode == NetworkMode::host ||
          (contains(request_.policy.allowed_hosts, any_public_server()) && has_public_registry(reference));
      if (!has_network)
        return fail(ErrorKind::image_missing, "the store lacks {}, which the Dockerfile needs", reference)
            .advise("Get it with `stockade image pull {}`.", reference);
      image = pull(*job_, reference);
    }
    bases_.push_back({reference, TRY(std::move(image))});
    return {};
  }

  bool has_public_registry(const std::string& reference) const {
    const std::string host = images::registry_of(reference);
    if (host.empty()) return true;
    const auto addresses = look_up(host, job_->context.cancel_fd);
    return addresses && std::ranges::none_of(*addresses, [](const IpAddress& each) {
             return each.is_private() || each.is_own();
           });
  }

  std::unique_ptr<Packer> context_files(Fidelity fidelity) const {
    auto packer = std::make_unique<Packer>(fidelity);
    packer->add_path("context", request_.folder);
    packer->add_text("Dockerfile", dockerfile_);
    return packer;
  }

  // The times of the files do not count.
  Result<std::string> cache_key() const {
    Digest digest;
    digest.add(encoded(request_.arguments));
    for (const Base& base : bases_) digest.add(base.image.id());
    TRY(transfer(*context_files(Fidelity::contents), *function_sink([&](std::string_view bytes) {
      digest.add(bytes);
      return Result<void>();
    })));
    return std::move(digest).hex();
  }

  // As an OCI layout whose one layer is empty. To copy a large base would take far longer than most builds,
  // so build.sh mounts the store's layers in that one's place. Its padding tells it from the others.
  Result<void> describe_base(size_t number, const images::Draft& draft) {
    Base& base = bases_[number];
    const std::string layout = TRY(draft.make_folder(str("bases/{}", number)));
    const std::string blobs = TRY(draft.make_folder(str("bases/{}/blobs/sha256", number)));
    const std::string tar((number + 2) * 512, '\0');
    base.digest_of_tar = sha256(tar);
    TRY(create_file(path_from(blobs, base.digest_of_tar), tar));
    Words lower;
    for (const std::string& layer : base.image.layers | std::views::reverse) {
      const std::string source =
          str("{}/{}/{}/{}", TRY(job_->store.location()), store_layers, layer, layer_files);
      const auto known = std::ranges::find(layers_, source, &Mount::source);
      const std::string name = str("{}", known - layers_.begin());
      if (known == layers_.end())
        layers_.push_back({source, "/layers/" + name, false, {.owner = Owner::as_in_image}});
      if (!contains(lower, name)) lower.push_back(name);
    }
    lower.emplace_back("/tmp/empty");  // an overlay needs two
    TRY(create_file(layout + "/layers", str("{} {}\n", base.digest_of_tar, join(lower, ":"))));

    const auto descriptor = [&](std::string_view type, const std::string& digest) -> Result<Json> {
      return json::object{{"mediaType", str("application/vnd.oci.image.{}", type)},
                          {"digest", "sha256:" + digest},
                          {"size", TRY(stat_of(path_from(blobs, digest))).st_size}};
    };
    const auto add_blob = [&](std::string_view type, const json::object& document) -> Result<Json> {
      const std::string text = json::serialize(document);
      TRY(create_file(path_from(blobs, sha256(text)), text));
      return descriptor(type, sha256(text));
    };
    const Json config =
        TRY(add_blob("config.v1+json",
                     {{"architecture", own_architecture},
                      {"os", "linux"},
                      {"config", base.image.config},
                      {"history", json::array(1, json::object())},
                      {"rootfs", json::object{{"type", "layers"},
                                              {"diff_ids", json_texts({"sha256:" + base.digest_of_tar})}}}}));
    const Json layer = TRY(descriptor("layer.v1.tar", base.digest_of_tar));
    const Json manifest = TRY(add_blob(
        "manifest.v1+json", {{"schemaVersion", 2}, {"config", config}, {"layers", json::array(1, layer)}}));
    TRY(create_file(layout + "/name", base.reference));
    TRY(create_file(layout + "/oci-layout", R"({"imageLayoutVersion": "1.0.0"})"));
    return create_file(
        layout + "/index.json",
        json::serialize(json::object{{"schemaVersion", 2}, {"manifests", json::array(1, manifest)}}));
  }

  RunSpec buildah_spec(const std::string& bases) const {
    const Options& policy = request_.policy;
    StatedLimits usual;
    for (const auto& [limit, value] :
         {std::pair(Limit::disk, "40G"), {Limit::memory, "4G"}, {Limit::wall_time, "2h"}})
      best_effort(usual.set(limit, value));
    best_effort(usual.set(Limit::cpus, str("{}", std::thread::hardware_concurrency())));
    RunSpec run{.box = {.root = {.mounts = {{bases, "/bases"}}, .scratch = Scratch::disk},
                        .identity = {.privilege = Privilege::builder},
                        .network = policy.box.network,
                        .confinement = {policy.box.confinement.waived},
                        .environment = {{"HOME=/tmp"}},
                        .lifetime = {.namespaces = Scope::box}},
                .command = {"sh", "-c", std::string(embedded::build_sh), "build"},
                .limits = limits_for_lasting(policy.limits.over(usual)),
                .allowed_hosts = policy.allowed_hosts};
    run.box.root.other_scratch.insert(run.box.root.other_scratch.end(),
                                      {"/run", "/var/cache", "/var/lib/containers"});
    std::ranges::copy(layers_, std::back_inserter(run.box.root.mounts));
    if (!policy.network_stated) run.box.network.mode = NetworkMode::loopback;
    for (const std::string& argument : request_.arguments) run.command.push_back("--build-arg=" + argument);
    return run;
  }

  Result<void> run_buildah(const std::string& bases, const std::string& out) {
    job_->on_step("");
    NetworkLog network;
    Excerpt ending(0, 4_KiB);
    RunSpec run = buildah_spec(bases);
    const Limits limits = run.limits;
    run.network_log = &network;
    run.channels.files_in = context_files(Fidelity::whole);
    run.channels.outputs[1] = ending.sink(std::move(request_.output));
    run.channels.error_to_output = true;
    run.channels.fetches = {{"image", "image"}};
    run.channels.files_out =
        std::make_unique<Unpacker>(TRY(open_folder(out)), Unpacker::Rules{.budget = limits.disk});
    const RunResult ran = run_in_box(job_->context, std::move(run));
    TRY(check_ran(ran.outcome));
    if (ran.outcome.status == Status::ok) return {};

    if (const auto limit = ran.outcome.deciding_limit())
      return fail(ErrorKind::build_failed, "the build reached its limit on {} of {}", name(*limit),
                  format_limit(limits, *limit))
          .advise("Raise that limit.");
    const std::string said = ending.text();
    const auto lines = split(trim(said), '\n');
    if (lines.empty() && ran.outcome.exit_code == EX_UNAVAILABLE)
      return fail(ErrorKind::toolchain_missing,
                  "building an image needs buildah, which is not installed under /usr")
          .advise("Install the package buildah.");
    const bool is_offline =
        request_.policy.allowed_hosts.empty() && request_.policy.box.network.mode != NetworkMode::host;
    return fail(ErrorKind::build_failed, "the build failed: {}", lines.empty() ? "" : lines.back())
        .advise("{}", is_offline || ran.denied
                          ? "If it needs more of the network, pass --allow-host or --network public."
                          : "");
  }

  // Its lowest layer is its base, which the store has in layers of its own.
  Result<images::StoredImage> store_result(Importer& importer, int layout) const {
    const Manifest manifest = TRY(read_manifest(layout, request_.name));
    images::StoredImage image{request_.name, {}, manifest.config};
    std::span<const LayerEntry> layers = manifest.layers;
    const auto base =
        std::ranges::find(bases_, layers.empty() ? "" : layers.front().digest_of_tar, &Base::digest_of_tar);
    if (base != bases_.end()) {
      image.layers = base->image.layers;
      layers = layers.subspan(1);
    }
    std::ranges::move(TRY(importer.store_layers(layout, layers)), std::back_inserter(image.layers));
    return image;
  }

  const Job* job_;
  Build request_;
  std::string dockerfile_;
  std::vector<Base> bases_;
  std::vector<Mount> layers_;  // of all the bases
};

}  // namespace

Result<images::StoredImage> build(const Job& job, Build request) {
  return Builder(job, std::move(request)).build();
}

}  // namespace stockade::image
