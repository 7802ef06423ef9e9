// Runs chains of operators on MIGraphX's reference target: a line of JSON in, and one out.
//
// A request has `declared`, dims that are lengths or [least, most]; `steps`, each with a `name`,
// `attributes` and `inputs`; and `shapes`, on each of which the program is run.
#include <migraphx/instruction.hpp>
#include <migraphx/json.hpp>
#include <migraphx/make_op.hpp>
#include <migraphx/program.hpp>
#include <migraphx/ref/target.hpp>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using migraphx::shape;
using migraphx::value;

constexpr std::size_t longest_axis = 100; // only an overflow gives more

shape static_shape(const value &dims) {
    return dims.empty() ? shape{shape::float_type}
                        : shape{shape::float_type, dims.to_vector<std::size_t>()};
}

shape declared_shape(const value &dims) {
    if (std::none_of(dims.begin(), dims.end(), [](const value &dim) { return dim.is_array(); })) {
        return static_shape(dims);
    }
    std::vector<shape::dynamic_dimension> ranges;
    for (const value &dim : dims) {
        ranges.push_back({(dim.is_array() ? dim[0] : dim).to<std::size_t>(),
                          (dim.is_array() ? dim[1] : dim).to<std::size_t>()});
    }
    return {shape::float_type, ranges};
}

migraphx::program build(const value &request) {
    migraphx::program program;
    migraphx::module *body = program.get_main_module();
    auto last = body->add_parameter("x", declared_shape(request.at("declared")));
    for (const value &step : request.at("steps")) {
        std::vector<migraphx::instruction_ref> inputs{last};
        for (const value &list : step.at("inputs")) {
            const shape line{shape::int64_type, {list.size()}};
            inputs.push_back(body->add_literal(migraphx::literal{line, list.to_vector<int64_t>()}));
        }
        const value attributes = step.at("attributes").without_key();
        last = body->add_instruction(migraphx::make_op(step.at("name").get_string(), attributes),
                                     inputs);
    }
    body->add_return({last});
    return program;
}

void check_size(const shape &output) {
    for (const std::size_t length : output.min_lens()) {
        if (length > longest_axis) {
            throw std::overflow_error("a result with a length of " + std::to_string(length));
        }
    }
}

value run(const migraphx::program &program, const value &dims) {
    const shape input = static_shape(dims);
    std::vector<float> data(input.elements() + 1); // never null, even if the input is empty
    std::iota(data.begin(), data.end(), 1.0F);
    const migraphx::argument y = program.eval({{"x", {input, data.data()}}}).back();
    const shape &output = y.get_shape();
    std::vector<float> flat;
    check_size(output);
    flat.reserve(output.elements());
    for (std::size_t i = 0; i < output.elements(); i++) {
        flat.push_back(y.cast<float>()[output.index(i)]);
    }
    return {{"shape", output.lens()}, {"scalar", output.scalar()}, {"flat", flat}};
}

value answer(const value &request) {
    migraphx::program program = build(request);
    const shape inferred = program.get_output_shapes().back();
    check_size(inferred);
    program.compile(migraphx::ref::target{});
    value runs = value::array{};
    for (const value &dims : request.at("shapes")) {
        runs.push_back(run(program, dims));
    }
    // The strides are those of the view, which compiling turns into a copy.
    return {{"least", inferred.min_lens()},
            {"most", inferred.max_lens()},
            {"strides", inferred.dynamic() ? std::vector<std::size_t>{} : inferred.strides()},
            {"runs", runs}};
}

} // namespace

int main() {
    for (std::string line; std::getline(std::cin, line);) {
        value reply = value::object{};
        try {
            reply = answer(migraphx::from_json_string(line));
        } catch (const std::exception &error) {
            reply["refused"] = std::string(error.what());
        }
        std::cout << migraphx::to_json_string(reply) << '\n' << std::flush;
    }
}
